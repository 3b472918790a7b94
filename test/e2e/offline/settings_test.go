package offline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestInstalledSettings(t *testing.T) {
	ns := suite.Namespace(t)
	if out := bare(t, suite.Kubeconfig, "", "config"); out.code != 2 || out.stdout != "" || !strings.Contains(out.stderr, "the cluster has no Deployment hostwarden") {
		t.Errorf("with no installation, got %+v", out)
	}
	objects, err := cluster.Render(t.Context(), "features={fqdn}", "fqdn.ingressClasses={edge+office,lab}", "extraArgs={--default-ingress-class,lab}")
	e2e.Must(t, err)
	deployment := cluster.OfKind(objects, "Deployment")
	deployment.SetNamespace(ns) // not the usual one, so it has to be looked for
	suite.Create(t, deployment).Admitted(t)
	defer suite.Delete(t, deployment)
	e2e.Must(t, suite.Apply(t.Context(), cluster.Proxy(ns, "a", "edge", ns+".example"), cluster.Proxy(ns, "b", "", ns+".example")))

	source := "Settings: from Deployment " + ns + "/hostwarden"
	e2e.Contains(t, bare(t, suite.Kubeconfig, "", "audit", "-n", ns).stdout, source+".\n", "no replica is ready", "calls it", ": 2 errors")
	e2e.Contains(t, bare(t, suite.Kubeconfig, "", "audit", "-n", ns, "--uniqueness=cluster").stdout, source+", with your --uniqueness.\n", ": 3 errors")
	e2e.Contains(t, bare(t, suite.Kubeconfig, "", "explain", "host", ns+".example").stdout, "no reservation is pending in namespace "+ns)
	e2e.Contains(t, bare(t, suite.Kubeconfig, "", "audit", "-n", ns, "--server-namespace=default", "--features=fqdn").stdout,
		"Settings: the defaults, with your --features; the cluster has no Deployment hostwarden.", ": 2 errors")

	// The file that config prints gives the same verdict with no cluster.
	dir, config := t.TempDir(), bare(t, suite.Kubeconfig, "", "config").stdout
	e2e.Contains(t, config, "\ningress-classes: \"edge+office,lab\"\n", "\ndefault-ingress-class: \"lab\"\n")
	e2e.Must(t, os.WriteFile(filepath.Join(dir, ".hostwarden.yaml"), []byte(config), 0o600))
	e2e.Must(t, os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(suite.MustKubectl(t, "", "get", "httpproxies", "-n", ns, "-o", "yaml")), 0o600))
	e2e.Contains(t, bare(t, "", "", "check", dir).stdout, ".hostwarden.yaml.\n", "(2 HTTPProxy): 0 errors")
}
