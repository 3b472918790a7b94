package offline

import (
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestChosenSecretsOfEveryKind(t *testing.T) {
	e2e.Must(t, suite.InstallCRDs(t.Context(), cluster.BuildRuns, cluster.GitRepositories))
	ns := suite.Namespace(t)
	const builds = `
--- {apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth, stringData: {password: x}, metadata: {name: a, annotations: {build.openshift.io/source-secret-match-uri-1: "https://a.example/*"}}}
--- {apiVersion: v1, kind: Secret, type: kubernetes.io/basic-auth, stringData: {password: x}, metadata: {name: b, annotations: {build.openshift.io/source-secret-match-uri-1: "https://b.example/*"}}}
--- {apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {name: sound}, spec: {source: {git: {uri: "https://a.example/app"}}}}
--- {apiVersion: shipwright.io/v1beta1, kind: BuildRun, metadata: {name: orphan}, spec: {build: {spec: {source: {git: {url: "https://b.example/app"}}}}}}
--- {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: moved}, spec: {interval: 1m, url: "https://a.example/app"}}
--- {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: named}, spec: {interval: 1m, url: "https://c.example/app", secretRef: {name: gone}}}
--- {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: early}, spec: {interval: 1m, url: "https://c.example/app"}}
`
	run := func(stdin string, args ...string) outcome {
		return hostwarden(t, suite.Kubeconfig, stdin, append(args, "--features=source-secrets", "--source-kinds=BuildConfig,BuildRun,GitRepository", "--source-namespaces="+ns)...)
	}
	e2e.Contains(t, run(builds, "check", "--show-generated", "-n", ns, "-").stdout, "/orphan gets Secret b", "/moved gets Secret a")
	e2e.Contains(t, run(builds, "check", "--show-generated", "-n", "other", "-").stdout, "/moved is left unchanged: --source-namespaces leaves out")
	e2e.Contains(t, hostwarden(t, "", builds, "check", "-").stdout, "Not checked: the kind GitRepository, which --source-kinds leaves out")

	d := suite.Serve(t, cluster.Options{Features: "source-secrets", Values: []string{"sourceSecrets.kinds={BuildConfig,BuildRun,GitRepository}"}})
	for document := range strings.SplitSeq(strings.TrimPrefix(builds, "\n--- "), "\n--- ") {
		obj := e2e.Object(t, "%s", document)
		obj.SetNamespace(ns)
		suite.Create(t, obj).Admitted(t)
	}
	if out := run("", "audit"); out.code != 0 {
		t.Errorf("got %+v", out)
	}
	e2e.Contains(t, run(strings.ReplaceAll(builds, "b.example/app", "c.example/app"), "check", "--cluster", "-n", ns, "-").stdout,
		`/orphan: hostwarden removed the source secret "b"`)

	d.Replicas[0].Stop()
	suite.MustKubectl(t, "", "delete", "secret", "b", "-n", ns)
	suite.MustKubectl(t, "", "annotate", "secret", "a", "-n", ns, "--overwrite", "build.openshift.io/source-secret-match-uri-1=https://c.example/*")
	out := run("", "audit")
	e2e.Contains(t, out.stdout, `/orphan: the Secret "b" that hostwarden chose is gone`, `/moved: the Secret "a" that hostwarden chose no longer matches`,
		`/early: it has no Secret, and "a" now matches`, ": 3 errors, 1 warning")

	e2e.Contains(t, run("", "explain", "repo", "https://C.example:443/app", "--build-kind=GitRepository", "-n", ns).stdout,
		"A GitRepository in", "gets Secret a", "/early has no Secret\n", "/named has Secret gone, which it names itself")
	e2e.Contains(t, run("", "explain", "repo", "https://a.example/app", "-n", ns).stdout, "gets no Secret", "/moved has Secret a, which hostwarden chose")
	e2e.Contains(t, run("", "explain", "repo", "git@a.example:app", "--build-kind=GitRepository", "-n", ns).stdout, "write it as ssh://git@a.example/app")
	e2e.Contains(t, run("", "explain", "repo", "https://a.example/app", "-n", "other").stdout, "gets no Secret", "--source-namespaces leaves out")
	e2e.Contains(t, hostwarden(t, suite.Kubeconfig, "", "explain", "repo", "https://a.example/app", "-n", "misspelt").stdout, "the namespace does not exist")
}
