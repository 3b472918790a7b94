package secrets

import (
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// Each edit is made with a replica, which takes the Secret away if the edit exposes it, and without, when just those fail.
func TestAnEditThatExposesACredential(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{allKinds}})
	namespaces := withCredentials(t, d)
	const plain, proxy, ca = "http://corporate.example/app", `"proxySecretRef": {"name": "p"}`, `"certSecretRef": {"name": "ca"}`
	store(t, d, secret(t, namespaces["Build"], "corporate", basic, "https://corporate.example/*", "http://corporate.example/*"))
	edits := []struct{ kind, url, spec, exposes string }{
		{"GitRepository", corporate, `"recurseSubmodules": true`, "spec.recurseSubmodules"},
		{"GitRepository", corporate, `"recurseSubmodules": false`, ""},
		{"GitRepository", plain, proxy, "proxy"},
		{"GitRepository", corporate, proxy, ""},
		{"GitRepository", corporate, `"ref": {"branch": "next"}, "interval": "5m"`, ""},
		{"HelmRepository", corporate, `"passCredentials": true`, "spec.passCredentials"},
		{"HelmRepository", corporate, `"passCredentials": false`, ""},
		{"HelmRepository", corporate, `"insecure": true`, ""},
		{"OCIRepository", corporate, `"insecure": true`, "spec.insecure"},
		{"OCIRepository", corporate, `"insecure": false`, ""},
		{"OCIRepository", corporate, proxy + ", " + ca, "proxy"},
		{"OCIRepository", corporate, proxy, ""},
		{"OCIRepository", corporate, ca, ""},
		{"BuildConfig", plain, `"source": {"git": {"httpProxy": "http://proxy.example"}}`, "proxy"},
		{"BuildConfig", plain, `"source": {"git": {"httpProxy": ""}}`, ""},
		{"BuildConfig", corporate, `"source": {"git": {"httpProxy": "http://proxy.example"}}`, ""},
	}
	name := func(state string, i int) string { return state + strings.Repeat("x", i) }
	for i, edit := range edits {
		for _, state := range []string{"up", "down"} {
			stored := suite.Create(t, source(t, edit.kind, namespaces[edit.kind], name(state, i), edit.url, "")).Admitted(t)
			wantChosen(t, stored, "corporate")
		}
	}
	for _, state := range []string{"up", "down"} {
		for i, edit := range edits {
			t.Run(state+" "+edit.kind+" "+edit.spec, func(t *testing.T) {
				obj := source(t, edit.kind, namespaces[edit.kind], name(state, i), edit.url, "")
				awaitCached(t, obj)
				switch result := suite.Patch(t, obj, `{"spec": {`+edit.spec+`}}`); {
				case edit.exposes == "":
					wantChosen(t, result.Admitted(t), "corporate")
				case state == "up":
					wantChosen(t, result.Admitted(t, edit.exposes), "")
				default:
					result.Refused(t, `failed calling webhook "chosen.`)
				}
			})
		}
		d.Replicas[0].Stop()
	}
}

func TestAChangeOfURLThatMovesNoCredential(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{allKinds}})
	ns := withCredentials(t, d)["Build"]
	const team, down = "https://corporate.example/team/app", `failed calling webhook "chosen.`
	store(t, d, secret(t, ns, "team", basic, "https://corporate.example/team/*"))
	at := func(name, uri, secret string) string {
		text, err := source(t, "Build", ns, name, uri, secret).MarshalJSON()
		e2e.Must(t, err)
		return string(text)
	}
	move := func(name, uri string) e2e.Result { return patchWith(t, source(t, "Build", ns, name, uri, "")) }
	for _, name := range []string{"narrow", "wide", "applied"} {
		suite.MustKubectl(t, at(name, corporate, ""), "apply", "-f", "-")
	}
	config := suite.Create(t, source(t, "BuildConfig", ns, "app", corporate, "")).Admitted(t)
	wantChosen(t, move("narrow", team).Admitted(t), "team") // a replica still hears of it

	d.Replicas[0].Stop()
	wantChosen(t, move("wide", corporate+".git").Admitted(t), "corporate")
	move("narrow", corporate).Refused(t, down)
	for _, uri := range []string{
		"http://corporate.example/app", "https://corporate.example:8443/app", "https://corporate.example.stranger.example/app",
		"https://corporate.example@stranger.example/app", `https://corporate.example/\@stranger.example/app`,
	} {
		move("wide", uri).Refused(t, down)
	}
	// A manifest that names the Secret makes it the user's choice.
	suite.MustKubectl(t, at("applied", stranger, "corporate"), "apply", "-f", "-")

	suite.Patch(t, config, `{"spec": {"source": {"git": null}}}`).Admitted(t)
	patchWith(t, source(t, "BuildConfig", ns, "app", stranger, "")).Refused(t, down)
}
