package fqdn

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const (
	istioGateways cluster.CRD = "gateways.networking.istio.io"

	notGiven = "does not give to namespace"
	backend  = "backend: {service: {name: s, port: {number: 80}}}"
)

func (tm team) object(kind hosts.Kind, name, spec string, args ...any) *unstructured.Unstructured {
	return e2e.Object(tm.t, "{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}",
		kind.Resource().GroupVersion(), kind.APIKind(), name, tm.ns, fmt.Sprintf(spec, args...))
}

func (tm team) istioGateway(name, host string) *unstructured.Unstructured {
	return tm.object(hosts.IstioGateway, name, "servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: [%q]}]", host)
}

// elsewhere returns an object of each kind for a host, other than an HTTPProxy, that no Contour serves.
func (tm team) elsewhere(name, host string) []*unstructured.Unstructured {
	const onOwn = "parentRefs: [{name: own}], hostnames: [%s], rules: [{backendRefs: [{name: s, port: 80}]}]"
	return []*unstructured.Unstructured{
		tm.object(hosts.Ingress, name, "ingressClassName: nginx, rules: [{host: %s}]", host),
		tm.object(hosts.HTTPRoute, name, onOwn, host), tm.object(hosts.GRPCRoute, name, onOwn, host), tm.object(hosts.TLSRoute, name, onOwn, host),
		cluster.Holder("Gateway", tm.ns, name, host), cluster.Holder("ListenerSet", tm.ns, name, host),
		cluster.Holder("Route", tm.ns, name, host), cluster.Holder("VirtualService", tm.ns, name, host), tm.istioGateway(name, host),
	}
}

// grantTo gives a domain to a team, and waits until that holds.
func grantTo(owner team, domain, more string) {
	owner.t.Helper()
	grant(owner.t, domain, "domain: %s, namespaces: [%s], %s", domain, owner.ns, more)
	awaitRefusal(owner.t, "DomainGrant "+domain, func() e2e.Result { return team{owner.t, "default"}.try("Route", "probe", domain) })
}

// awaitWarning waits for what a cache must first show.
func awaitWarning(t *testing.T, text string, write func() e2e.Result) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if r := write(); r.Err != nil || !strings.Contains(strings.Join(r.Warnings, "\n"), text) {
			return fmt.Errorf("got the warnings %q and the error %v, want %q", r.Warnings, r.Err, text) //nolint:errorlint // it may be nil
		}
		return nil
	})
}

func TestAGrantHoldsOnEveryKindByDefault(t *testing.T) {
	for _, values := range [][]string{nil, {"fqdn.contourGateways={default/contour=contour}"}, {"fqdn.hostKinds={HTTPProxy}"}} {
		t.Run(fmt.Sprint(values), func(t *testing.T) {
			a, b := newTeam(t), newTeam(t)
			d := serve(t, cluster.Options{Values: values})
			shop := a.host("shop")
			for _, obj := range append(a.elsewhere("early", shop), b.elsewhere("early", shop)...) {
				s.Create(t, obj).Admitted(t)
			}
			grantTo(a, shop, "")
			for _, obj := range b.elsewhere("late", "www."+shop) {
				s.Create(t, obj).Refused(t, notGiven)
			}
			for _, obj := range a.elsewhere("late", "www."+shop) {
				s.Create(t, obj).Admitted(t)
			}
			for _, obj := range b.elsewhere("early", shop) {
				const record = `{"metadata":{"annotations":{"external-dns.kubernetes.io/hostname":%q}}}`
				s.Patch(t, obj, fmt.Sprintf(record, b.host("own"))).Admitted(t)
				s.Patch(t, obj, fmt.Sprintf(record, "w w w."+shop)).Refused(t, `DNS record: host "www.`+shop)
			}
			if l := awaitLedger(t, 0); l.Version != 1 {
				t.Errorf("the ledger has format %d", l.Version)
			}
			d.Replicas[0].Kill()
			for _, obj := range b.elsewhere("down", shop) {
				s.Create(t, obj).Admitted(t)
			}
			b.create("down", "x").Refused(t, "failed calling webhook")
		})
	}
}

func TestWarnModeAppliesToEveryKind(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	serve(t, cluster.Options{Values: []string{"fqdn.enforcement=warn"}})
	grant(t, "shop", "domain: %s, namespaces: [%s]", a.host("shop"), a.ns)
	for _, obj := range b.elsewhere("x", a.host("shop")) {
		awaitWarning(t, "hostwarden would refuse this: host", func() e2e.Result { return b.dryRun(obj) })
	}
}

func TestTheOrderOfWritesDoesNotMatter(t *testing.T) {
	platform, a, b := newTeam(t), newTeam(t), newTeam(t)
	serve(t, cluster.Options{Values: []string{"fqdn.contourGateways={" + platform.ns + "/edge=contour}", "platformNamespaces={" + platform.ns + "}"}})
	shop, held := a.host("shop"), a.host("held")
	onSet := func(name, host string) *unstructured.Unstructured {
		return b.object(hosts.HTTPRoute, name, "parentRefs: [{kind: ListenerSet, name: %s}], hostnames: [%q]", name, host)
	}
	set := func(tm team, name, host string) *unstructured.Unstructured {
		return tm.object(hosts.ListenerSet, name, "parentRef: {name: edge, namespace: %s}, %s", platform.ns, listeners(host))
	}
	edge := s.Create(t, platform.edge(a.host("*"))).Admitted(t)
	s.Create(t, onSet("early", shop)).Admitted(t)
	s.Create(t, b.routeOn(platform, "squatter", "hostnames: [www.%s]", shop)).Admitted(t)
	b.take("HTTPProxy", "squatter", "api."+shop).Admitted(t)
	grantTo(a, shop, "")

	// A route needs its grants before its parent exists, and a parent cannot bring it in later.
	s.Create(t, onSet("late", shop)).Refused(t, notGiven)
	awaitRefusal(t, "it gives HTTPRoute "+b.ns+"/early a host that is not its own", func() e2e.Result { return b.dryRun(set(b, "early", b.host("x"))) })
	a.create("held", "held").Admitted(t)
	s.Create(t, onSet("free", held)).Admitted(t)
	awaitRefusal(t, "is held by HTTPProxy "+a.ns+"/held", func() e2e.Result { return b.dryRun(set(b, "free", b.host("x"))) })

	// A route that a ListenerSet turns away cannot stall it.
	s.Create(t, b.object(hosts.HTTPRoute, "stall", "parentRefs: [{kind: ListenerSet, name: own, namespace: %s}], hostnames: [%s]", a.ns, held)).Admitted(t)
	own := set(a, "own", shop)
	awaitRefusal(t, "/stall", func() e2e.Result { return a.dryRun(own) })
	s.Create(t, a.object(hosts.ListenerSet, "own", "parentRef: {name: edge, namespace: %s}, listeners: [{name: l, port: 80, protocol: HTTP}]", platform.ns)).Admitted(t)

	// What is outside its grant keeps the owner out only where Contour would serve neither.
	remove := fmt.Sprintf("no grant gives it to namespace %q, so that team or an administrator must remove it from ", b.ns)
	s.Create(t, a.routeOn(platform, "www", "hostnames: [www.%s]", shop)).Admitted(t, remove+"HTTPRoute "+b.ns+"/squatter")
	a.take("HTTPProxy", "api", "api."+shop).Refused(t, remove+"HTTPProxy "+b.ns+"/squatter")
	a.take("Ingress", "api", "api."+shop).Admitted(t, remove)

	// The platform is only warned.
	s.Create(t, b.routeOn(platform, "heir", "")).Admitted(t)
	awaitWarning(t, "it gives HTTPRoute "+b.ns+"/heir", func() e2e.Result {
		s.Patch(t, edge, `{"spec":{"listeners":[{"name":"l0","port":80,"protocol":"HTTP"}]}}`).Admitted(t)
		return s.Patch(t, edge, fmt.Sprintf(`{"spec":{"listeners":[{"name":"l0","port":80,"protocol":"HTTP","hostname":%q,
			"allowedRoutes":{"namespaces":{"from":"All"}}}]}}`, "new."+shop))
	})
}

func TestEveryWayToNameAHost(t *testing.T) {
	portal, a, b := newTeam(t), newTeam(t), newTeam(t)
	serve(t, cluster.Options{})
	wildcard, shop := portal.host("*"), a.host("shop")
	borrower := func(tm team, name string) *unstructured.Unstructured {
		return tm.object(hosts.Ingress, name, "ingressClassName: contour, tls: [{hosts: [%q], secretName: s}], rules: [{host: %s}]",
			wildcard, portal.host(name))
	}
	s.Create(t, borrower(a, "a")).Admitted(t)
	early := s.Create(t, borrower(b, "b")).Admitted(t)
	all := cluster.Holder("Ingress", portal.ns, "all", wildcard)
	awaitLedger(t, 0)
	s.Create(t, all).Admitted(t, "a host that is not its own")
	awaitRefusal(t, "is held by Ingress "+portal.ns+"/all", func() e2e.Result { return b.dryRun(borrower(b, "late")) })
	s.Patch(t, early, fmt.Sprintf(`{"spec":{"rules":[{"host":%q}]}}`, wildcard)).Refused(t, "is held by")
	eventually(t, []string{"b"}, b.events)

	grantTo(a, shop, "")
	service := func(tm team, host string) *unstructured.Unstructured {
		return tm.object(hosts.VirtualService, "web", "hosts: [%q], gateways: [%s/edge]", host, a.ns)
	}
	b.dryRun(service(b, a.host("*op"))).Refused(t, "reaches into domain")
	b.dryRun(service(b, a.host("*-dev"))).Admitted(t)

	// A catch-all needs the grants only for what the servers of its gateways give it.
	catchAll := s.Create(t, service(b, "*")).Admitted(t)
	awaitWarning(t, "it gives VirtualService "+b.ns+"/web", func() e2e.Result { return a.dryRun(a.istioGateway("edge", shop)) })
	a.dryRun(a.istioGateway("edge", "./"+shop)).Admitted(t)
	s.Delete(t, catchAll)
	e2e.Must(t, s.Create(t, a.istioGateway("edge", "*/"+shop)).Err)
	awaitRefusal(t, "it gets a listener's host", func() e2e.Result { return b.dryRun(service(b, "*")) })

	// While no platform is named, a Gateway may listen for a wildcard over granted domains, and for none within one.
	b.dryRun(b.edge(a.host("*"))).Admitted(t)
	b.dryRun(b.edge("*."+shop)).Refused(t, notGiven, "--platform-namespaces")
}

func TestAVirtualServiceOnAListenersServer(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	serve(t, cluster.Options{Values: []string{"fqdn.hostKinds={HTTPRoute,VirtualService}"}})
	s.Create(t, a.routeOn(a, "web", "hostnames: [%s]", a.host("x"))).Admitted(t)
	for _, server := range []string{"edge-istio-autogenerated-k8s-gateway-l0", "edge~istio-autogenerated-k8s-gateway~l0"} {
		s.Create(t, b.object(hosts.VirtualService, "side", "hosts: [%s], gateways: [%s/%s]", a.host("x"), a.ns, server)).
			Refused(t, "on Gateway "+a.ns+"/edge is held by HTTPRoute")
	}
}

func TestALoginPathOnATeamsHost(t *testing.T) {
	shop, sso := newTeam(t), newTeam(t)
	serve(t, cluster.Options{})
	host := shop.host("www")
	grantTo(shop, host, "")
	grant(t, "login", "domain: %s, namespaces: [%s], paths: [/login]", host, sso.ns)
	ingress := func(tm team, pathType, path, more string) *unstructured.Unstructured {
		return tm.object(hosts.Ingress, "web", "ingressClassName: contour, rules: [{host: %s, http: {paths: [{pathType: %s, path: %q, %s}]}}], %s",
			host, pathType, path, backend, more)
	}
	route := func(tm team, path string) *unstructured.Unstructured {
		return tm.object(hosts.Route, "web", "host: %s, path: %s, tls: {termination: edge}", host, path)
	}
	service := func(tm team, matches string) *unstructured.Unstructured {
		return tm.object(hosts.VirtualService, "web", "hosts: [%s], gateways: [edge], http: [{match: [%s]}]", host, matches)
	}
	certificate := "tls: [{hosts: [" + host + "], secretName: s}]"
	e2e.Eventually(t, admits(func() e2e.Result { return sso.dryRun(route(sso, "/login")) }))
	sso.dryRun(ingress(sso, "ImplementationSpecific", "/login", "")).Refused(t, `every path of host "`+host+`" that begins with "/login"`)
	sso.dryRun(ingress(sso, "Prefix", "/login", certificate)).Refused(t, `path "/" of host`)
	sso.dryRun(route(sso, "/login2")).Refused(t, `is under "/"`)
	sso.dryRun(service(sso, "{uri: {prefix: /login}}")).Refused(t, "every path")
	shop.dryRun(ingress(shop, "Prefix", "/login/x", "")).Refused(t, "DomainGrant login")
	for _, obj := range []*unstructured.Unstructured{
		ingress(shop, "Prefix", "/", certificate), route(shop, "/"), service(shop, "{uri: {prefix: /}}"),
		ingress(sso, "Prefix", "/login", ""), route(sso, "/login"), service(sso, "{uri: {exact: /login}}, {uri: {prefix: /login/}}"),
	} {
		s.Create(t, obj).Admitted(t)
	}
	s.Patch(t, ingress(sso, "", "", ""), `{"metadata":{"annotations":{"nginx.ingress.kubernetes.io/use-regex":"true"}}}`).Refused(t, "needs all of it")
}

func TestARouteCannotDropItsHostnamesOnASplitHost(t *testing.T) {
	platform, shop, sso := newTeam(t), newTeam(t), newTeam(t)
	serve(t, cluster.Options{Values: []string{"platformNamespaces={" + platform.ns + "}"}})
	host := shop.host("www")
	grantTo(shop, host, "")
	grant(t, "login", "domain: %s, namespaces: [%s], paths: [/login]", host, sso.ns)
	s.Create(t, platform.edge(host)).Admitted(t)
	awaitRefusal(t, "every path", func() e2e.Result { return shop.dryRun(shop.routeOn(platform, "web", "")) })
	web := s.Create(t, shop.routeOn(platform, "web", "hostnames: [%s]", host)).Admitted(t)
	s.Patch(t, web, `{"spec":{"hostnames":null}}`).Refused(t, "every path")
}

func TestAGrantForOneName(t *testing.T) {
	marketing, b := newTeam(t), newTeam(t)
	serve(t, cluster.Options{})
	apex := marketing.host("corp")
	grantTo(marketing, apex, "exact: true")
	b.take("HTTPProxy", "apex", apex).Refused(t, notGiven)
	b.take("HTTPProxy", "below", "www."+apex).Admitted(t)
	b.take("HTTPProxy", "wildcard", "*."+apex).Admitted(t)
	marketing.take("HTTPProxy", "apex", apex).Admitted(t)
}

func TestAPrefixThatIsDelegatedTwice(t *testing.T) {
	tm := newTeam(t)
	serve(t, cluster.Options{})
	s.Create(t, tm.object(hosts.HTTPProxy, "www", `ingressClassName: contour, virtualhost: {fqdn: %s},
		includes: [{name: a, conditions: [{prefix: /blog}]}, {name: b, conditions: [{prefix: /blog}]}]`, tm.host("www"))).
		Admitted(t, `delegates the prefix "/blog" twice`)
}
