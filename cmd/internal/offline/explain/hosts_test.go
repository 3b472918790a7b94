package explain

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func TestExplainHostOfEveryKind(t *testing.T) {
	out, err := Host(offlinetest.WithFlags(t, "--features=fqdn",
		offlinetest.GrantOf("domain: x, namespaces: [team]"), offlinetest.Proxy("a", "a.b.x"), offlinetest.IngressIn("other", "a.b.x"), offlinetest.Route("wide", "'*.x'"), offlinetest.Proxy("too-wide", "'*.x'")).Load(t.Context()), "a.b.x")
	if err != nil {
		t.Fatal(err)
	}
	at := func(kind, namespace, name string, line int) report.Object {
		return report.Object{Kind: kind, Namespace: namespace, Name: name, File: out.Grants[0].Object.File, Line: line}
	}
	want := report.List[report.Holder]{
		{Object: at("HTTPProxy", "team", "a", 2), Host: "a.b.x", Class: "contour", ClassAllowed: true, Duplicate: true},
		{Object: at("Ingress", "other", "i", 3), Host: "a.b.x", Class: "contour", ClassAllowed: true, Duplicate: true, Ungranted: true},
		{Object: at("HTTPRoute", "team", "wide", 4), Host: "*.x", ClassAllowed: true, Parent: "Gateway team/edge", Unenforced: true},
	}
	if diff := cmp.Diff(want, out.Holders); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
