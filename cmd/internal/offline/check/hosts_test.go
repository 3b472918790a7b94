package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
)

func TestCheckHosts(t *testing.T) {
	const all, labelled = "--host-kinds=HTTPProxy,Ingress,HTTPRoute ", "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {tier: new}}}"
	bySelector := offlinetest.GrantOf("domain: x, namespaceSelector: {matchLabels: {tier: old}}")
	for name, c := range map[string]struct {
		flags      string
		documents  []string
		want       string
		notChecked string
	}{
		"another namespace's Ingress":        {flags: all, documents: []string{offlinetest.Proxy("a", "x"), offlinetest.IngressIn("team", "x"), offlinetest.IngressIn("other", "x")}, want: "3 error fqdn [1 2]"},
		"a kind that is not enforced":        {flags: "--host-kinds=HTTPProxy", documents: []string{offlinetest.Proxy("a", "x"), offlinetest.IngressIn("other", "x")}, want: "2 warning fqdn [1]"},
		"a Gateway of its own":               {flags: all, documents: []string{offlinetest.IngressIn("other", "x"), offlinetest.Route("r", "x")}},
		"a Contour's Gateway":                {flags: all + "--contour-gateways=team/edge=contour", documents: []string{offlinetest.IngressIn("other", "x"), offlinetest.Route("r", "x")}, want: "2 error fqdn [1]"},
		"a policy before its enforced route": {flags: all, documents: []string{offlinetest.Policy("a", "r"), offlinetest.Policy("b", "r"), offlinetest.Route("r", "x"), offlinetest.Gateway}, want: "2 error auth-hosts []"},
		"a grant after its host":             {documents: []string{offlinetest.Proxy("a", "www.x"), offlinetest.GrantOf("domain: x, namespaces: [other]")}, want: "1 error domain []", notChecked: "live DomainGrants"},
		"a shared host":                      {flags: all, documents: []string{offlinetest.GrantOf("domain: x, namespaces: [team, other], shared: true"), offlinetest.Proxy("a", "x"), offlinetest.IngressIn("other", "x")}},
		"no grant":                           {flags: "--ungranted-hosts=deny", documents: []string{offlinetest.Proxy("a", "x")}, notChecked: "live DomainGrants"},
		"grants, and none for it":            {flags: "--ungranted-hosts=deny", documents: []string{offlinetest.Proxy("a", "x"), offlinetest.GrantOf("domain: z, namespaces: [team]")}, want: "1 error domain []"},
		"an invalid grant grants nothing":    {documents: []string{offlinetest.GrantOf("domain: '*.x', namespaces: [other]"), offlinetest.Proxy("a", "x")}, want: "1 error decode []"},
		"labels that do not match":           {documents: []string{bySelector, offlinetest.Proxy("a", "x"), labelled}, want: "2 error domain []"},
		"labels that are not known":          {documents: []string{bySelector, offlinetest.Proxy("a", "x")}, notChecked: "selects namespace team"},
		"a namespace that only warns":        {flags: "--warn-namespaces=tier=new", documents: []string{labelled, offlinetest.Proxy("a", "x"), offlinetest.Proxy("b", "x")}, want: "3 warning admission []"},
		"a handover, and never a third": {
			documents: []string{offlinetest.Proxy("a", "x"), offlinetest.Proxy("b, annotations: {hostwarden.io/handover: a}", "x"), offlinetest.Proxy("c, annotations: {hostwarden.io/handover: a}", "x")},
			want:      "2 warning admission [], 3 error fqdn [1 2]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := Run(t.Context(), offlinetest.WithFlags(t, c.flags, c.documents...).Load(t.Context()), false)
			var got []string
			for _, f := range out.Findings {
				lines := []int{}
				for _, related := range f.Related {
					lines = append(lines, related.Line)
				}
				if f.Rule == "auth-hosts" {
					lines = nil
				}
				got = append(got, fmt.Sprint(f.Object.Line, " ", f.Severity, " ", f.Rule, " ", lines))
			}
			if strings.Join(got, ", ") != c.want || !strings.Contains(fmt.Sprint(out.NotChecked), c.notChecked) {
				t.Errorf("got %q and not checked %q, want %q and %q:\n%+v", got, out.NotChecked, c.want, c.notChecked, out.Findings)
			}
		})
	}
}
