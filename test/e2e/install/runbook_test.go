package install

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// TestRunbook types the page's commands from top to bottom.
func TestRunbook(t *testing.T) {
	const page = "docs/runbook.md"
	in := installWithHelm(t)
	in.MustApply(t, "%s", cluster.Gateway+cluster.Route("api", "api.example.com")+cluster.Policy("api"))
	generated := func() string { return in.MustKubectl(t, "", "get", "authorizationpolicies,authconfigs", "-o", "name") }
	e2e.Eventually(t, func() error { return errorUnless(strings.Count(generated(), "\n") == 3, "the policy has no objects") })
	typed := 0
	block := func(heading string, i int) string {
		typed++
		return e2e.Blocks(t, page, heading)[i]
	}
	// No Authorino reports the policy ready, which an audit finds.
	withAudit := func(commands string) {
		out, err := in.Shell(t, commands)
		if e2e.Contains(t, out, "[auth-enforced]"); err == nil || !strings.Contains(err.Error(), "exit status 1") {
			t.Fatalf("got %v\n%s", err, out)
		}
	}

	// A port-forward needs a kubelet, so curl goes straight to the replica.
	_, curl, _ := strings.Cut(block("Runbook", 0), "sleep 2;")
	e2e.Contains(t, in.MustShell(t, strings.Replace(curl, "localhost:8080", in.deployment.Replicas[0].OpsAddress, 1)), "[+] certificate: ok")

	const blocked = "When the webhook blocks the cluster"
	in.MustShell(t, block(blocked, 0))
	in.reconnect()
	in.Create(t, cluster.Proxy("default", "unchecked", "contour", "a.example.com")).Admitted(t)
	withAudit(block(blocked, 1))
	awaitBundle := func(old []byte) {
		e2e.Eventually(t, func() error {
			return errorUnless(!bytes.Equal(in.Bundle(t, "Validating"), old), "the bundle is as before")
		})
		in.reconnect()
	}
	awaitBundle(nil)
	enforces(t, in.Suite)

	e2e.Contains(t, in.MustShell(t, block("Alerts", 0)), `"claims"`)
	in.MustShell(t, block("Logs", 0))
	in.MustKubectl(t, cluster.Policy("api"), "delete", "-f", "-")
	in.MustShell(t, block("Upgrading", 0))
	e2e.Contains(t, in.MustHelm(t, "get", "manifest", "hostwarden"), "-v=2")
	in.MustShell(t, block("Rolling back", 0))
	in.MustShell(t, block("Rolling back", 1))
	old := in.Bundle(t, "Validating")
	in.MustShell(t, block("Replacing the CA", 0))
	awaitBundle(old)
	enforces(t, in.Suite)

	in.MustApply(t, "%s", cluster.Policy("api"))
	e2e.Eventually(t, func() error { return errorUnless(strings.Count(generated(), "\n") == 3, "the policy has no objects") })
	in.MustShell(t, block("Uninstalling", 0))
	in.deployment.Replicas[0].Stop()
	in.MustKubectl(t, "", "apply", "-f", "manifests/install.yaml")
	// No controller manager empties the namespace, so kubectl must not wait for that.
	in.MustShell(t, strings.Replace(block("Uninstalling", 1), "delete namespace", "delete --wait=false namespace", 1))
	left := in.MustKubectl(t, "", "get", "validatingwebhookconfigurations,clusterroles,clusterrolebindings,flowschemas,"+
		"prioritylevelconfigurations,validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "name")
	if strings.Contains(left, "/hostwarden\n") || generated() == "" {
		t.Errorf("uninstalling has left %s, and the generated objects %q", left, generated())
	}
	in.MustShell(t, block("Uninstalling", 2))
	if left := generated(); left != "" {
		t.Errorf("it has left %s", left)
	}

	if all := len(e2e.ShellBlock.FindAllString(read(t, page), -1)); typed != all {
		t.Errorf("%s has %d blocks of commands, and this test types %d", page, all, typed)
	}
}

func errorUnless(holds bool, problem string) error {
	if holds {
		return nil
	}
	return errors.New(problem)
}
