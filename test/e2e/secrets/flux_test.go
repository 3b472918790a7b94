package secrets

import (
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestFluxGetsOnlyWhatItCanUse(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{"sourceSecrets.kinds={GitRepository}"}})
	ns := suite.Namespace(t)
	store(t, d,
		secret(t, ns, "password", basic, "*://git.example/*"),
		secret(t, ns, "typed-key", sshKey, "ssh://git.example/org/app*", "ssh://keys.example/*"),
		secret(t, ns, "identity", opaque, "ssh://git.example/*"),
	)
	create := func(name, uri string) e2e.Result {
		return suite.Create(t, source(t, "GitRepository", ns, name, uri, ""))
	}
	wantSecret(t, create("ssh", "ssh://git@git.example/org/app").Admitted(t), "identity")
	wantSecret(t, create("typed", "ssh://git@keys.example/app").Admitted(t, "Flux does not read the ssh-privatekey"), "")
	stored := create("https", "https://git.example/app").Admitted(t)
	wantSecret(t, stored, "password")
	wantChosen(t, suite.Patch(t, stored, `{"spec": {"provider": "azure"}}`).Admitted(t, "spec.provider has credentials of its own"), "")

	scp := create("scp", "git@git.example:org/app")
	scp.Refused(t, "spec.url")
	e2e.Contains(t, strings.Join(scp.Warnings, ""), "write it as ssh://git@git.example/org/app")

	// A kind that is not listed has no webhook.
	wantSecret(t, suite.Create(t, buildConfig(t, ns, "https://git.example/app")).Admitted(t), "")
}

func TestChartsAndRegistries(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: features, Values: []string{"sourceSecrets.kinds={HelmRepository,OCIRepository}"}})
	ns := suite.Namespace(t)
	store(t, d, secret(t, ns, "forge", basic, "*://*.example/*"), secret(t, ns, "pull", pull, "oci://registry.example/*"),
		secret(t, ns, "password", basic, "oci://charts.example/*"))
	create := func(kind, spec string) e2e.Result {
		return suite.Create(t, e2e.Object(t,
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: %s, metadata: {namespace: %s, generateName: s-}, spec: {interval: 1m, %s}}", kind, ns, spec))
	}
	for _, c := range []struct{ kind, spec, want string }{
		{"OCIRepository", "url: 'oci://registry.example/app'", "pull"},
		{"OCIRepository", "url: 'oci://registry.example/app', provider: aws", ""},
		{"OCIRepository", "url: 'oci://registry.example/app', insecure: true", ""},
		{"HelmRepository", "url: 'oci://registry.example/charts', type: oci", "pull"},
		{"HelmRepository", "url: 'oci://charts.example/charts', type: oci", "password"},
		{"HelmRepository", "url: 'oci://other.example/charts', type: oci", ""},
		{"HelmRepository", "url: 'oci://registry.example/charts', type: oci, provider: gcp", ""},
		{"HelmRepository", "url: 'oci://registry.example/charts'", ""},
		{"HelmRepository", "url: 'https://charts.example'", "forge"},
		{"HelmRepository", "url: 'https://charts.example', passCredentials: true", ""},
	} {
		wantChosen(t, create(c.kind, c.spec).Admitted(t), c.want)
	}
	wantSecret(t, create("OCIRepository", "url: 'oci://charts.example/app'").Admitted(t, "its type is not kubernetes.io/dockerconfigjson"), "")

	charts := create("HelmRepository", "url: 'https://charts.example'").Admitted(t)
	awaitCached(t, charts)
	wantChosen(t, suite.Patch(t, charts, `{"spec": {"passCredentials": true}}`).Admitted(t, "any host that the repository's index names"), "")
}
