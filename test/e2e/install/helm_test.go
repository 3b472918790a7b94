package install

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// installation is a control plane of its own, for helm and the manual's commands.
type installation struct {
	*e2e.Suite
	t          *testing.T
	deployment *cluster.Deployment
}

func newInstallation(t *testing.T, crds ...cluster.CRD) *installation {
	t.Parallel()
	return &installation{Suite: e2e.Own(t, crds...), t: t}
}

func installWithHelm(t *testing.T) *installation {
	in := newInstallation(t, append(cluster.NeighbourCRDs(), cluster.EnvoyFilters)...)
	var err error
	in.deployment, err = in.Prepare(cluster.Options{Args: []string{"--shutdown-delay=0s"}})
	e2e.Must(t, err)
	e2e.RemoveAtEnd(t, in.deployment)
	in.MustHelm(t, "install", "hostwarden", "manifests/chart", "--create-namespace")
	e2e.Must(t, in.deployment.Adopt(t.Context(), in.manifest()))
	e2e.Must(t, in.deployment.Start(t.Context()))
	return in
}

func (in *installation) manifest() []*unstructured.Unstructured {
	objects, err := cluster.Parse(in.MustHelm(in.t, "get", "manifest", "hostwarden"))
	e2e.Must(in.t, err)
	return objects
}

// roll replaces the replica with one of the installed Deployment's.
func (in *installation) roll(args ...string) {
	in.t.Helper()
	old := in.deployment.Replicas[len(in.deployment.Replicas)-1]
	r, err := in.deployment.AddReplica(in.t.Context(), "", in.manifest())
	e2e.Must(in.t, err)
	r.Args = append(r.Args, args...)
	e2e.Must(in.t, r.Start(in.t.Context()))
	old.Stop()
	e2e.Must(in.t, old.DeletePod(in.t.Context()))
	in.reconnect()
}

// reconnect makes the API server shake hands again, with the bundle as it is now.
func (in *installation) reconnect() {
	e2e.Must(in.t, in.WaitForAdmission(in.t.Context()))
	in.deployment.Service.Drain()
}

func TestChangingTheCertificatesSource(t *testing.T) {
	in := installWithHelm(t)
	crt, key := selfSigned(t)
	mount(t, in.ShellDir(t), map[string][]byte{"tls.crt": crt, "tls.key": key, "ca.crt": crt})
	steps := e2e.Blocks(t, "docs/install.md", "Changing the source")

	// hostwarden owns the bundle's field, so server-side apply must be told to take it over.
	if _, err := in.Shell(t, strings.ReplaceAll(steps[0], "--force-conflicts", "--server-side=true")); err == nil || !strings.Contains(err.Error(), "caBundle") {
		t.Fatalf("without --force-conflicts: %v", err)
	}
	in.MustShell(t, "kubectl -n hostwarden delete secret hostwarden-tls\n"+steps[0])
	in.reconnect()
	enforces(t, in.Suite) // by the replica with the old certificate
	in.roll("--tls-cert-file="+in.ShellDir(t)+"/tls.crt", "--tls-key-file="+in.ShellDir(t)+"/tls.key")
	enforces(t, in.Suite)

	in.MustShell(t, steps[1])
	in.reconnect()
	enforces(t, in.Suite)
	if bundle := in.Bundle(t, "Validating"); string(bundle) != string(crt) {
		t.Errorf("the bundle still has the old CA:\n%s", bundle)
	}

	in.MustShell(t, steps[2])
	in.roll()
	enforces(t, in.Suite)
}

func TestReinstallUnderAnotherNameAndNamespace(t *testing.T) {
	in := newInstallation(t)
	in.MustHelm(t, "install", "hostwarden", "manifests/chart", "--create-namespace", "--set", "features={source-secrets},sourceSecrets.allNamespaces=true")
	e2e.Must(t, in.InstallCRDs(t.Context(), cluster.AuthPolicies))
	in.MustApply(t, "%s", cluster.Policy("kept"))
	in.MustHelm(t, "uninstall", "hostwarden")

	command := e2e.Blocks(t, "docs/install.md", "Reinstalling under another name")[0]
	if _, err := in.Shell(t, strings.ReplaceAll(command, "--take-ownership", "")); err == nil || !strings.Contains(err.Error(), "cannot be imported") {
		t.Fatalf("without --take-ownership: %v", err)
	}
	in.MustShell(t, command)
	in.MustShell(t, "helm upgrade warden manifests/chart --namespace platform --reuse-values")
	e2e.Contains(t, in.MustKubectl(t, "", "get", "authpolicies.hostwarden.io"), "kept")
}
