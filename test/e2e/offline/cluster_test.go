package offline

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// accountConfig returns a kubeconfig for a new ServiceAccount.
func accountConfig(t *testing.T, s *e2e.Suite, name string) string {
	t.Helper()
	s.MustKubectl(t, "", "create", "serviceaccount", name, "-n", cluster.Namespace)
	token, err := s.Token(t.Context(), name)
	e2e.Must(t, err)
	kubeconfig, err := s.WriteKubeconfig(s.Config.Host, token)
	e2e.Must(t, err)
	return kubeconfig
}

// TestBeforeHostwardenIsInstalled runs every command as a user who can only read, so a write would fail it.
func TestBeforeHostwardenIsInstalled(t *testing.T) {
	own := e2e.Own(t)
	own.MustKubectl(t, "", "create", "namespace", cluster.Namespace)
	reader, nobody := accountConfig(t, own, "reader"), accountConfig(t, own, "nobody")
	own.MustApply(t, `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: reader}
rules:
- {apiGroups: ["*"], resources: ["*"], verbs: [list]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get]}`)
	own.MustKubectl(t, "", "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--serviceaccount=hostwarden:reader")
	e2e.Eventually(t, func() error {
		_, err := own.Kubectl(t.Context(), "", "get", "secrets", "--kubeconfig", reader)
		return err
	})
	golden(t, "cluster-empty", reader)

	e2e.Must(t, own.InstallCRDs(t.Context(), allCRDs()...))
	const testdata = "test/e2e/offline/testdata/"
	own.MustKubectl(t, "", "apply", "-f", testdata+"shop/gateway.yaml")
	own.MustKubectl(t, "", "apply", "-n", "shop", "-f", testdata+"shop/sources.yaml", "-f", testdata+"shop/toystore.yaml")
	// Age is counted in seconds, and the holder that is last by name must be the oldest.
	applied := time.Now().Unix()
	e2e.Eventually(t, func() error {
		if time.Now().Unix() == applied {
			return errors.New("it is still the same second")
		}
		return nil
	})
	own.MustKubectl(t, "", "apply", "-n", "shop", "-f", testdata+"live")
	golden(t, "cluster", reader)
	golden(t, "cluster-forbidden", nobody)

	auditWithEnforced := func(status string) string {
		own.MustKubectl(t, "", "patch", "-n", "shop", "authpolicies.hostwarden.io/toystore", "--subresource=status", "--type=merge", "-p", `{"status": {"conditions": [
			{"type": "Enforced", "status": "`+status+`", "observedGeneration": 1, "reason": "Why", "message": "words", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`)
		return hostwarden(t, reader, "", "audit", "--features=auth").stdout
	}
	e2e.Contains(t, auditWithEnforced("False"), "AuthPolicy shop/toystore: it is not enforced: Why: words")
	// A status is no evidence against the stored objects.
	e2e.Contains(t, auditWithEnforced("True"), "AuthPolicy shop/toystore: it is not enforced: hostwarden has not caught up")
}

func TestUnreachableCluster(t *testing.T) {
	service, err := cluster.NewBalancer() // with no endpoint behind it
	e2e.Must(t, err)
	defer service.Close()
	kubeconfig, err := suite.WriteKubeconfig("https://"+service.Address(), "token")
	e2e.Must(t, err)
	out := hostwarden(t, kubeconfig, "", "audit", "--timeout=300ms")
	if out.code != 2 || strings.Count(out.stderr, "cannot be read") != 1 || out.stdout != "Incomplete: nothing was checked.\n" {
		t.Errorf("got %+v", out)
	}
}

func TestExplainHostShowsAReservation(t *testing.T) {
	d := suite.Serve(t, cluster.Options{Features: "fqdn", Args: []string{classes}})
	ns := suite.Namespace(t)
	host := ns + ".example"
	proxy := e2e.Object(t, "{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {namespace: %s, name: slow}, spec: {ingressClassName: public, virtualhost: {fqdn: %s}}}", ns, host)
	// Admitted, and never stored.
	answer, err := e2e.Post(suite.Direct(t), d.Replicas[0], "/v1/validate", e2e.CreateReview(proxy))
	if err != nil || answer.Response == nil || !answer.Response.Allowed {
		t.Fatalf("got %+v and error %v", answer, err)
	}
	e2e.Contains(t, hostwarden(t, suite.Kubeconfig, "", "explain", "host", host).stdout,
		fmt.Sprintf("class public: reserved for HTTPProxy %s/slow\n", ns), "held by no HTTPProxy")
	e2e.Contains(t, hostwarden(t, suite.Kubeconfig, "", "explain", "host", host, "--server-namespace", ns).stdout,
		"no reservation is pending in namespace "+ns)

	suite.Create(t, proxy).Admitted(t)
	e2e.Contains(t, hostwarden(t, suite.Kubeconfig, "", "explain", "host", host).stdout,
		fmt.Sprintf("class public: held by HTTPProxy %s/slow, created", ns), "no reservation is pending")
}
