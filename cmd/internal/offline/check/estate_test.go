package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func TestWhatNoWebhookWouldSay(t *testing.T) {
	const snapshot = "{apiVersion: hostwarden.io/v1alpha1, kind: Snapshot}"
	live := []string{snapshot, "{apiVersion: v1, kind: Namespace, metadata: {name: team}}", offlinetest.Proxy("a", "www.x")}
	nginx := func(namespace string) string {
		return strings.Replace(offlinetest.IngressIn(namespace, "w"), "contour", "nginx", 1)
	}
	for name, c := range map[string]struct {
		flags       string
		live, files []string
		want        []string
	}{
		"a sound grant": {live: live, files: []string{offlinetest.GrantOf("domain: x, namespaces: [team]")}},
		"a misspelt namespace": {live: live, files: []string{offlinetest.GrantOf("domain: x, namespaces: [taem]")}, want: []string{
			`error: it would strand live hosts, whose objects could not be created again: "www.x" of HTTPProxy team/a;`,
			`warning: namespace "taem" does not exist`,
		}},
		"a grant that moves away": {
			flags: "--ungranted-hosts=deny", live: append(live, offlinetest.GrantOf("domain: x, namespaces: [team]")),
			files: []string{offlinetest.GrantOf("domain: z, namespaces: [team]")}, want: []string{"error: it would strand"},
		},
		"a host that was stranded before": {
			live: append(live, offlinetest.GrantOf("domain: x, namespaces: [gone]")), files: []string{offlinetest.GrantOf("domain: x, namespaceSelector: {matchLabels: {a: b}}")},
		},
		"a clash that is not enforced": {
			files: []string{nginx("team"), nginx("other")}, want: []string{"(not enforced: see --host-kinds)"},
		},
		"Ingresses with no class": {
			files: []string{strings.Replace(nginx("team"), "ingressClassName: nginx,", "", 1), strings.Replace(nginx("other"), "ingressClassName: nginx,", "", 1)},
			want:  []string{`host "w", with no class, is held by Ingress team/i`},
		},
		"a clash with what is live":      {live: live, files: []string{offlinetest.Proxy("b", "www.x")}, want: []string{"is held by HTTPProxy team/a"}},
		"the faults of others in a base": {live: append(live, offlinetest.Proxy("b", "www.x")), files: []string{offlinetest.Proxy("c", "z")}},
	} {
		t.Run(name, func(t *testing.T) {
			src := offlinetest.WithFlags(t, c.flags, c.files...)
			if c.live != nil {
				src = offlinetest.Over(t, src, c.live...)
			}
			got := lists.Map(Run(t.Context(), src.Load(t.Context()), false).Findings, func(f report.Finding) string { return fmt.Sprint(f.Severity, ": ", f.Message) })
			if !slices.EqualFunc(got, c.want, strings.Contains) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestABaseDropsNoHolderWithoutAWord(t *testing.T) {
	old := strings.Replace(offlinetest.IngressIn("shop", "x"), "k8s.io/v1", "k8s.io/v1beta1", 1)
	src := offlinetest.Over(t, offlinetest.Files(t, offlinetest.IngressIn("lab", "x")), old)
	if notes := fmt.Sprint(Run(t.Context(), src.Load(t.Context()), false).NotChecked); !strings.Contains(notes, "Ingress shop/i at") {
		t.Errorf("not checked are %s", notes)
	}
}
