package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// busyCluster returns a kubeconfig for a server with 1,000 HTTPProxies, in a context for namespace "mine".
func busyCluster(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var items []string
		for i := 0; i < 1000 && strings.HasSuffix(r.URL.Path, "/httpproxies"); i++ {
			items = append(items, fmt.Sprintf(`{"metadata": {"name": "p%d"}, "spec": {"ingressClassName": "contour"}}`, i))
		}
		say(w, `{"metadata": {"resourceVersion": "1"}, "items": [`+strings.Join(items, ",")+`]}`)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "config")
	config := fmt.Sprintf("clusters: [{name: c, cluster: {server: %q}}]\ncontexts: [{name: busy, context: {cluster: c, namespace: mine}}]", server.URL)
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestNamespaceOfObjectsThatNameNone(t *testing.T) {
	cluster := []string{"--cluster", "--context=busy", "--kubeconfig", busyCluster(t)}
	for want, flags := range map[string][]string{"default": nil, "given": {"--namespace=given"}, "mine": cluster, "both": append(cluster, "-n", "both")} {
		var out strings.Builder
		in := strings.NewReader("{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: classless}}")
		code := Run(t.Context(), append([]string{"check", "-", "-o", "json"}, flags...), Streams{In: in, Out: &out, Err: &out})
		var got struct {
			Findings []struct{ Object struct{ Namespace string } }
		}
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil || code != 1 || got.Findings[0].Object.Namespace != want {
			t.Errorf("%q: got exit %d and %s", flags, code, &out)
		}
	}
}

func TestInterruptEndsACheckThatWaitsForInput(t *testing.T) {
	in, never := io.Pipe()
	defer func() { _ = never.Close() }()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var out strings.Builder
	if code := Run(ctx, []string{"check", "-"}, Streams{In: in, Out: &out, Err: &out}); code != 2 || out.String() != "hostwarden check: interrupted\n" {
		t.Errorf("got exit %d and %q", code, out.String())
	}
}

func TestEveryHelpHasAnExample(t *testing.T) {
	for _, c := range commands() {
		var out strings.Builder
		if code := Run(t.Context(), []string{c.name, "--help"}, Streams{Out: &out}); code != 0 || !strings.Contains(out.String(), "Example:\n  hostwarden "+c.name) {
			t.Errorf("%s: got exit %d and %s", c.name, code, &out)
		}
	}
}

func TestKubectlHabits(t *testing.T) {
	const row = "a.example  class contour  HTTPProxy audit/a  -  -  open"
	for args, want := range map[string]string{
		"-f - hosts --no-headers":                        row + "\n",
		"-n audit -f- hosts --no-headers":                row + "\n",
		"hosts -f - -nother -A --no-headers":             row + "\n",
		"hosts -f - -nother --no-headers":                "",
		"hosts -f - -owide --no-headers":                 row + "  <stdin>:1  -\n",
		"hosts --exclude -owide -f - -ocsv --no-headers": "a.example,contour,,HTTPProxy,audit,a,,open,,,<stdin>:1,\n",
		"hosts -f - -n other -o yaml":                    "command: hosts\nerrors: []\nhosts: []\nnotChecked: []\nresult: ok\nversion: 1\n",
	} {
		in := strings.NewReader("{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: a, namespace: audit}, " +
			"spec: {ingressClassName: contour, virtualhost: {fqdn: a.example}}}")
		var out, errOut strings.Builder
		if code := Run(t.Context(), strings.Fields(args), Streams{In: in, Out: &out, Err: &errOut}); code != 0 || out.String() != want {
			t.Errorf("%s: got exit %d, %q and the errors %q; want %q", args, code, &out, &errOut, want)
		}
	}
}
