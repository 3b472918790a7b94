package install

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// TestGettingStarted types the page's commands from top to bottom, but for the image, which has tests of its own.
func TestGettingStarted(t *testing.T) {
	const env = "REGISTRY=registry.example API_KEY=secret; "
	in := newInstallation(t, append(cluster.NeighbourCRDs(), cluster.EnvoyFilters)...)
	page := read(t, "docs/start.md")
	var steps []string
	for _, block := range e2e.ShellBlock.FindAllStringSubmatch(page, -1) {
		steps = append(steps, env+block[1])
	}
	if len(steps) != 7 {
		t.Fatalf("the page has %d blocks of commands", len(steps))
	}
	e2e.Contains(t, steps[0], "docker buildx build")

	var err error
	in.deployment, err = in.Prepare(cluster.Options{Args: []string{"--shutdown-delay=0s"}})
	e2e.Must(t, err)
	e2e.RemoveAtEnd(t, in.deployment)
	in.MustShell(t, steps[1])
	e2e.Must(t, in.deployment.Adopt(t.Context(), in.manifest()))
	e2e.Must(t, in.deployment.Start(t.Context()))
	// No controller manager reports this.
	in.MustKubectl(t, "", "-n", cluster.Namespace, "patch", "deployment", "hostwarden", "--subresource=status", "--type=merge",
		"-p", `{"status": {"conditions": [{"type": "Available", "status": "True"}]}}`)
	in.MustShell(t, steps[2])
	in.MustShell(t, steps[3])
	e2e.Contains(t, in.MustShell(t, steps[4]), "web created")

	refusal := regexp.MustCompile("```text\n(.*)\n```").FindStringSubmatch(page)[1]
	refused := regexp.MustCompile(regexp.QuoteMeta(refusal))
	e2e.Eventually(t, func() error { // the cache may yet have to show the grant
		out, err := in.Shell(t, steps[5])
		return errorUnless(err != nil && refused.MatchString(fmt.Sprint(out, err)), fmt.Sprint("got ", out, err))
	})

	in.PlayAuthorino(t)
	row := regexp.MustCompile(`shop.corp.example +Gateway platform/shared +HTTPRoute shop/web +shop +shop/web +apiKey\n`)
	if out := in.MustShell(t, steps[6]); !row.MatchString(out) {
		t.Errorf("the route is not shown as granted and protected:\n%s", out)
	}
}
