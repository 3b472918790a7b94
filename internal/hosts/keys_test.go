package hosts

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/internal/domains"
)

const (
	onEdge   = "parentRefs: [{name: edge, namespace: g}], "
	solver   = "rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t0k-3_n}}], backendRefs: [{name: s}]}]"
	redirect = "rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]"
	dns      = "external-dns.alpha.kubernetes.io/hostname: "
	alias    = "nginx.ingress.kubernetes.io/server-alias: "
)

// describeKeys gives "host@group" for each.
func describeKeys(keys []Key) string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Host+"@"+key.Classes+string(key.Parent))
	}
	return strings.Join(all, ", ")
}

// describeUses marks a use that does not always need a grant with "?", and adds its paths unless they begin at the root.
func describeUses(uses []domains.Use) string {
	var all []string
	for _, use := range uses {
		text := use.Host
		if use.Need != domains.Always {
			text += "?"
		}
		if paths := strings.Join(use.Paths, " "); paths != domains.EveryPath && paths != "/" && paths != "/*" {
			text += " " + paths
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func TestWhatAnObjectHoldsAndUses(t *testing.T) {
	const (
		parents = `parentRefs: [{name: contour, namespace: g}, {name: own, sectionName: a}, {name: own, sectionName: b},
			{kind: ListenerSet, name: unknown}, {group: "", kind: Service, name: mesh}]`
		certificate   = `ingressClassName: c, rules: [{host: a.test}], tls: [{hosts: ["*.test", "*.other"]}]`
		ingressSolver = "ingressClassName: c, rules: [{host: x, http: {paths: [{path: /.well-known/acme-challenge/t0k-3_n, pathType: Exact}]}}]"
		listener      = "listeners: [{name: l, port: 443, protocol: TLS, hostname: x}, {name: any, port: 80, protocol: HTTP}]"
		challenge     = "x /.well-known/acme-challenge/t0k-3_n"
	)
	for name, test := range map[string]struct {
		kind                         Kind
		namespace, annotations, spec string
		clusterWide, contoursOnly    bool
		// uses, if empty, are the hosts of the keys.
		keys, uses string
	}{
		"an HTTPProxy":          {kind: HTTPProxy, spec: "ingressClassName: a, virtualhost: {fqdn: X}", keys: "x@a+b"},
		"an included HTTPProxy": {kind: HTTPProxy, spec: "ingressClassName: a"},
		"rules and certificates": {kind: Ingress, spec: "ingressClassName: c, rules: [{host: z}, {}], tls: [{hosts: [x, z]}]",
			keys: "x@c, z@c"},
		"no class": {kind: Ingress, spec: "rules: [{host: x}]", keys: "x@contour"},
		"two classes": {kind: Ingress, annotations: "kubernetes.io/ingress.class: nginx", spec: "ingressClassName: a, rules: [{host: x}]",
			keys: "x@a+b, x@nginx"},
		"a huge class": {kind: Ingress, annotations: "kubernetes.io/ingress.class: " + strings.Repeat("c", 900), spec: "rules: [{host: x}]",
			keys: "x@" + strings.Repeat("c", 320)},
		"aliases": {kind: Ingress, annotations: alias + `"B.test., *.c.test d"`, spec: "ingressClassName: c",
			keys: "*.c.test@c, b.test@c, d@c"},
		"an alias that is a pattern": {kind: Ingress, annotations: alias + `"~^shop.*"`, spec: "ingressClassName: c", uses: "*"},
		"www twins": {kind: Ingress, annotations: `nginx.ingress.kubernetes.io/from-to-www-redirect: "True"`,
			spec: "ingressClassName: c, rules: [{host: a}, {host: www.b}, {}]", keys: "a@c, b@c, www.a@c, www.b@c"},
		"a wildcard certificate": {kind: Ingress, spec: certificate, keys: "*.other@c, a.test@c"},
		"one that is asked for": {kind: Ingress, annotations: "cert-manager.io/cluster-issuer: acme", spec: certificate,
			keys: "*.other@c, *.test@c, a.test@c"},
		"DNS records": {kind: HTTPProxy, annotations: dns + `"B.test., _a.test"`, uses: "_a.test, b.test"},
		"DNS records, as external-dns reads them": {kind: HTTPProxy, uses: "b.test, shop.test",
			annotations: dns + `"sh op.test", external-dns.kubernetes.io/hostname: b.test`},
		"DNS records past count": {kind: HTTPProxy, annotations: dns + strings.Repeat("a", 9000), uses: "*"},

		"parents": {kind: GRPCRoute, spec: "hostnames: [x], " + parents,
			keys: "x@a+b, x@Gateway team/own, x@ListenerSet team/unknown"},
		"parents, cluster-wide":   {kind: TLSRoute, spec: "hostnames: [x], " + parents, clusterWide: true, keys: "x@"},
		"no parent":               {kind: HTTPRoute, spec: "hostnames: [x]", clusterWide: true, uses: "x"},
		"no namespace, a Contour": {kind: HTTPRoute, spec: "parentRefs: [{name: contour}]", keys: "c.test@a+b"},
		"its own namespace": {kind: HTTPRoute, spec: "hostnames: [x], parentRefs: [{name: contour, namespace: team}]",
			keys: "x@Gateway team/contour"},
		"no host": {kind: HTTPRoute, spec: onEdge, keys: "a.test@Gateway g/edge, b.other@Gateway g/edge",
			uses: "*.test?, a.test, b.other, closed.test"},
		"no host, one section": {kind: HTTPRoute, spec: "parentRefs: [{name: edge, namespace: g, sectionName: a}]",
			keys: "a.test@Gateway g/edge"},
		"no host, one port": {kind: GRPCRoute, spec: "parentRefs: [{name: edge, namespace: g, port: 443}]",
			keys: "b.other@Gateway g/edge"},
		"no host, TLS": {kind: TLSRoute, spec: onEdge, keys: "tls.test@Gateway g/edge"},
		"a narrowed wildcard": {kind: HTTPRoute, spec: onEdge + `hostnames: ["*.other"]`,
			keys: "*.other@Gateway g/edge, b.other@Gateway g/edge"},
		"a ListenerSet's route": {kind: HTTPRoute, spec: "parentRefs: [{kind: ListenerSet, name: set}]", keys: "set.test@Gateway g/edge"},
		"one that is turned away": {kind: HTTPRoute, namespace: "out", spec: "parentRefs: [{kind: ListenerSet, name: set}]",
			keys: "set.test@ListenerSet out/set"},
		"paths": {kind: HTTPRoute, spec: onEdge +
			"hostnames: [x], rules: [{matches: [{path: {value: /b}}, {path: {type: Exact, value: /a}}]}]",
			keys: "x@Gateway g/edge", uses: "x /a /b"},
		"a gRPC service": {kind: GRPCRoute, spec: onEdge + "hostnames: [x], rules: [{matches: [{method: {service: s}}]}]",
			keys: "x@Gateway g/edge", uses: "x /s"},

		"the platform's solver":      {kind: HTTPRoute, namespace: "platform", spec: onEdge + "hostnames: [x], " + solver},
		"the platform's Ingress one": {kind: Ingress, namespace: "platform", spec: ingressSolver},
		"one with a certificate": {kind: Ingress, namespace: "platform", spec: ingressSolver + ", tls: [{hosts: [x]}]", keys: "x@c",
			uses: "x / " + challenge[2:]},
		"the platform's own site": {kind: HTTPRoute, namespace: "platform", spec: onEdge + "hostnames: [x]", keys: "x@Gateway g/edge"},
		"a team's Ingress solver": {kind: Ingress, spec: ingressSolver, keys: "x@c", uses: challenge},
		"the Gateway's redirect":  {kind: HTTPRoute, namespace: "g", spec: onEdge + "hostnames: [x], " + redirect, uses: "x"},
		"a redirect to another host": {kind: HTTPRoute, namespace: "g", keys: "x@Gateway g/edge",
			spec: onEdge + "hostnames: [x], " + strings.Replace(redirect, "scheme: https", "hostname: z", 1)},
		"a solver with one more rule": {kind: HTTPRoute, namespace: "platform", keys: "x@Gateway g/edge", uses: "x / " + challenge[2:],
			spec: onEdge + "hostnames: [x], " + strings.Replace(solver, "rules: [", "rules: [{}, ", 1)},
		"a solver on two Gateways": {kind: HTTPRoute,
			spec: "parentRefs: [{name: own}, {name: edge, namespace: g}], hostnames: [x], " + solver,
			keys: "x@Gateway g/edge", uses: challenge},
		"a solver through a ListenerSet": {kind: HTTPRoute, spec: "parentRefs: [{kind: ListenerSet, name: set}], hostnames: [x], " + solver,
			keys: "x@Gateway g/edge", uses: challenge},
		"a solver, cluster-wide": {kind: HTTPRoute, spec: "parentRefs: [{name: own}], hostnames: [x], " + solver, clusterWide: true,
			keys: "x@", uses: challenge},

		"a team's Gateway":       {kind: Gateway, spec: listener, uses: "x"},
		"one, cluster-wide":      {kind: Gateway, spec: listener, clusterWide: true, keys: "x@"},
		"the platform's Gateway": {kind: Gateway, namespace: "platform", annotations: dns + "z", spec: listener, clusterWide: true},
		"a ListenerSet":          {kind: ListenerSet, spec: "parentRef: {name: edge, namespace: g}, " + listener, keys: "x@Gateway g/edge"},
		"the Gateway's own":      {kind: ListenerSet, namespace: "g", spec: "parentRef: {name: edge}, " + listener, uses: "x"},

		"a Route": {kind: Route, spec: "host: a.test, wildcardPolicy: Subdomain",
			keys: "*.test@openshift-default, a.test@openshift-default"},
		"a subdomain": {kind: Route, spec: "subdomain: shop", keys: "shop.apps.test@openshift-default"},
		"a generated host": {kind: Route, spec: "host: my-app-team.apps.test", keys: "my-app-team.apps.test@openshift-default",
			uses: "my-app-team.apps.test?"},
		"one yet to come": {kind: Route, keys: "my-app-team.apps.test@openshift-default", uses: "my-app-team.apps.test?"},
		"one that says so": {kind: Route, annotations: `openshift.io/host.generated: "true"`, spec: "host: x.apps.test",
			keys: "x.apps.test@openshift-default"},

		"a VirtualService": {kind: VirtualService, keys: "x.test@Istio Gateway g/a, x.test@Istio Gateway g/b, x.test@Istio Gateway team/c",
			spec: "hosts: [X.test], gateways: [mesh, g/a, b.g.svc.cluster.local, ./c], http: [{match: [{gateways: [c]}]}]"},
		"a catch-all": {kind: VirtualService, spec: `hosts: ["*"], gateways: [g/unknown]`},
		"one that names a host for TLS": {kind: VirtualService, keys: "x.test@Istio Gateway g/unknown",
			spec: `hosts: ["*"], gateways: [g/unknown], tls: [{match: [{sniHosts: [x.test]}]}]`},
		"one on a listener's server": {kind: VirtualService, keys: "x.test@Gateway g/edge",
			spec: "hosts: [x.test], gateways: [g/edge-istio-autogenerated-k8s-gateway-wide]"},
		"one on a ListenerSet's": {kind: VirtualService, keys: "x.test@Gateway g/edge, x.test@Gateway team/set",
			spec: "hosts: [x.test], gateways: [set-istio-autogenerated-k8s-gateway-s]"},
		"a catch-all there, as a newer Istio names it": {kind: VirtualService, uses: "a.test",
			spec: `hosts: ["*"], gateways: [g/edge~istio-autogenerated-k8s-gateway~a]`},
		"an Istio Gateway": {kind: IstioGateway, spec: `servers: [{hosts: ["*", "./A.test", "*/b.test"]}]`, clusterWide: true,
			uses: "a.test, b.test"},
		"one for the mesh": {kind: VirtualService, spec: "hosts: [x.test], gateways: [mesh]", clusterWide: true},
		"a short name": {kind: VirtualService, spec: "hosts: [web], gateways: [g/a]",
			keys: "web.team.svc.cluster.local@Istio Gateway g/a"},

		"by default, another class": {kind: Ingress, annotations: dns + "z", spec: "ingressClassName: nginx, rules: [{host: x}]",
			contoursOnly: true, uses: "x, z"},
		"by default, a retired class": {kind: HTTPProxy, spec: "ingressClassName: old, virtualhost: {fqdn: x}", contoursOnly: true,
			keys: "x@old"},
		"by default, other Gateways": {kind: HTTPRoute, spec: "hostnames: [x], " + parents, contoursOnly: true, keys: "x@a+b"},
	} {
		rules := testRules(t)
		rules.ContoursOnly = test.contoursOnly
		if test.clusterWide {
			rules.Classes = rules.Classes.ClusterWide()
		}
		o := decode(t, rules, test.kind, cmp.Or(test.namespace, "team"), test.annotations, test.spec)
		keys := rules.Keys(o)
		if got := describeKeys(keys); got != test.keys {
			t.Errorf("%s: holds %q, want %q", name, got, test.keys)
		}
		want := cmp.Or(test.uses, strings.Join(OfKeys(keys), ", "))
		if got := describeUses(rules.NewUses(nil, o)); got != want {
			t.Errorf("%s: uses %q, want %q", name, got, want)
		}
		if slices.ContainsFunc(keys, func(key Key) bool { return !rules.Has(o, key) }) || rules.NewUses(o, o) != nil {
			t.Errorf("%s: Has misses one of its keys, or an edit that changes nothing needs a grant", name)
		}
	}
}

func TestAnEditUsesOnlyWhatItAdds(t *testing.T) {
	const a, ab = "rules: [{matches: [{path: {value: /a}}]}]", "rules: [{matches: [{path: {value: /a}}, {path: {value: /b}}]}]"
	for _, test := range []struct{ namespace, old, next, want string }{
		{"team", "hostnames: [x], " + a, "hostnames: [x, z], " + ab, "x? /b, z /a /b"},
		{"team", "hostnames: [x], " + ab, "hostnames: [x], " + a, ""},
		{"team", "hostnames: [x], " + a, `hostnames: [x], rules: [{matches: [{path: {type: RegularExpression, value: /a}}]}]`, "x?"},
		{"team", "hostnames: [a.test], " + a, a, "*.test? /a/*, a.test /a/*, b.other /a/*, closed.test /a/*"},
		{"g", "hostnames: [x], " + redirect, "hostnames: [x]", "x"},
		{"g", "hostnames: [closed.test], " + redirect, "hostnames: [closed.test]", "closed.test"},
	} {
		rules := testRules(t)
		old, o := decode(t, rules, HTTPRoute, test.namespace, "", onEdge+test.old),
			decode(t, rules, HTTPRoute, test.namespace, "", onEdge+test.next)
		if got := describeUses(rules.NewUses(old, o)); got != test.want {
			t.Errorf("from %s to %s: uses %q, want %q", test.old, test.next, got, test.want)
		}
	}
}

func FuzzEveryKind(f *testing.F) {
	f.Add(`{"metadata":{"annotations":{"nginx.ingress.kubernetes.io/server-alias":"a, ~b","external-dns.alpha.kubernetes.io/hostname":"c."}},
		"spec":{"rules":[{"host":"a.test"}],"hosts":["x"],"gateways":["a.b","c/d"],"subdomain":"s","wildcardPolicy":"Subdomain"}}`)
	f.Add(`{"spec":{"hostnames":["*.test"],"parentRefs":[{"name":"edge","namespace":"g"}],"listeners":[{"protocol":"TLS","hostname":"X"}]}}`)
	f.Fuzz(func(t *testing.T, data string) {
		rules := testRules(t)
		for _, kind := range Kinds() {
			o, err := rules.Decode(kind, []byte(data))
			if err != nil {
				continue
			}
			used := map[string]bool{}
			for _, use := range rules.NewUses(nil, o) {
				used[use.Host] = true
			}
			for _, key := range rules.Keys(o) {
				if !rules.Has(o, key) || !used[key.Host] {
					t.Errorf("as %s it holds %s, but has it: %v, and needs a grant: %v", kind, key, rules.Has(o, key), used[key.Host])
				}
			}
		}
	})
}
