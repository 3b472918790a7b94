package check

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func TestWhatDecidesHostsCountsInAnyOrder(t *testing.T) {
	const (
		all       = "--host-kinds=HTTPProxy,Ingress,HTTPRoute,TLSRoute,Gateway,ListenerSet --platform-namespaces=platform"
		listeners = "listeners: [{name: l, port: 80, protocol: HTTP, hostname: x, allowedRoutes: {namespaces: {from: All}}}]"
		onEdge    = "parentRefs: [{name: edge, namespace: platform}]"
	)
	object := offlinetest.Object
	edge := object("Gateway platform/edge", "allowedListeners: {namespaces: {from: All}}, "+listeners)
	web := object("HTTPRoute shop/web", onEdge+", hostnames: [x]")
	class := func(name, isDefault string) string {
		return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: IngressClass,
			metadata: {name: %s, annotations: {ingressclass.kubernetes.io/is-default-class: %q}}}`, name, isDefault)
	}
	nginx, classless := object("Ingress shop/web", "ingressClassName: nginx, rules: [{host: x}]"),
		object("Ingress team/i", "rules: [{host: x}]")
	for name, test := range map[string]struct {
		flags     string
		documents []string
		refused   string
	}{
		"an inherited host":    {all, []string{web, object("HTTPRoute team/grab", onEdge), edge}, "team/grab"},
		"its heir comes first": {all, []string{object("HTTPRoute team/heir", onEdge), web, edge}, "shop/web"},
		"a ListenerSet and its route": {all, []string{
			edge, web, object("HTTPRoute team/r", "parentRefs: [{kind: ListenerSet, name: set}], hostnames: [x]"),
			object("ListenerSet team/set", "parentRef: {name: edge, namespace: platform}, "+listeners),
		}, "team/r team/set"},
		"a team's Gateway under a grant": {all, []string{
			offlinetest.GrantOf("domain: x, namespaces: [shop]"), edge, object("Gateway team/own", listeners),
			object("Gateway shop/own", listeners),
		}, "team/own"},
		"the default class":     {all, []string{nginx, classless, class("other", "true"), class("nginx", "true")}, "team/i"},
		"no default class":      {all, []string{nginx, classless, class("nginx", "false")}, ""},
		"by default, Contour's": {"", []string{offlinetest.IngressIn("shop", "x"), classless}, "team/i"},
		"by default, no other": {"",
			[]string{nginx, classless, class("nginx", "true"), web, object("HTTPRoute team/grab", onEdge), edge}, ""},
		"an alpha TLSRoute": {"--contour-gateways=platform/edge=contour", []string{
			offlinetest.IngressIn("shop", "x"),
			strings.Replace(object("TLSRoute team/t", onEdge+", hostnames: [x]"), "/v1", "/v1alpha2", 1),
		}, "team/t"},
		"a warned team": {"--warn-namespaces=kubernetes.io/metadata.name!=shop", []string{
			offlinetest.IngressIn("shop", "x"), offlinetest.Proxy("takes", "x"), offlinetest.GrantOf("domain: z, namespaces: [shop]"),
			offlinetest.Proxy("granted", "z"),
		}, "team/takes team/granted"},
		"a subdomain under unknown domains": {"--host-kinds=Route", []string{
			offlinetest.GrantOf("domain: x, namespaces: [shop]"), object("Route team/r", "subdomain: shop"),
		}, "team/r"},
	} {
		for i := range test.documents {
			test.documents[i] = strings.Join(strings.Fields(test.documents[i]), " ")
		}
		out := Run(t.Context(), offlinetest.WithFlags(t, test.flags, test.documents...).Load(t.Context()), false)
		var refused []string
		for _, f := range out.Findings {
			if f.Severity == report.Failure {
				refused = append(refused, f.Object.Namespace+"/"+f.Object.Name)
			}
		}
		if got := strings.Join(refused, " "); got != test.refused || out.Errors != nil {
			t.Errorf("%s: refused %q, want %q:\n%+v %v", name, got, test.refused, out.Findings, out.Errors)
		}
	}
}
