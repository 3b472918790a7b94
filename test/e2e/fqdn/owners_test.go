package fqdn

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const (
	everyKind = "fqdn.hostKinds={HTTPProxy,Ingress,HTTPRoute,GRPCRoute,TLSRoute,Gateway,ListenerSet,Route,VirtualService}"
	solver    = "rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t0k3n}}], backendRefs: [{name: s, port: 80}]}]"
	redirect  = "rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]"
)

// gatewayAPI returns an object of that group.
func (tm team) gatewayAPI(kind, name, spec string, args ...any) *unstructured.Unstructured {
	return e2e.Object(tm.t, "{apiVersion: gateway.networking.k8s.io/v1, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}",
		kind, name, tm.ns, fmt.Sprintf(spec, args...))
}

// edge returns a Gateway of that name that is open to all, with a listener for each host, named l0, l1 and so on.
func (tm team) edge(hosts ...string) *unstructured.Unstructured {
	return tm.gatewayAPI("Gateway", "edge", "gatewayClassName: any, allowedListeners: {namespaces: {from: All}}, %s", listeners(hosts...))
}

func listeners(hosts ...string) string {
	var all []string
	for i, host := range hosts {
		all = append(all, fmt.Sprintf("{name: l%d, port: 80, protocol: HTTP, hostname: %q, allowedRoutes: {namespaces: {from: All}}}", i,
			host))
	}
	return "listeners: [" + strings.Join(all, ", ") + "]"
}

// routeOn returns an HTTPRoute on a team's edge.
func (tm team) routeOn(owner team, name, spec string, args ...any) *unstructured.Unstructured {
	return tm.gatewayAPI("HTTPRoute", name, "parentRefs: [{name: edge, namespace: %s}], %s", owner.ns, fmt.Sprintf(spec, args...))
}

func annotated(obj *unstructured.Unstructured, key, value string) *unstructured.Unstructured {
	obj.SetAnnotations(map[string]string{key: value})
	return obj
}

func TestByDefaultWhatTheContoursServeIsGuarded(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	d := serve(t, cluster.Options{Values: []string{"fqdn.contourGateways={default/contour=contour}"}})
	host := a.host("x")
	inClass := func(name, class string) *unstructured.Unstructured {
		return e2e.Object(t, "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: %s}, spec: {%s rules: [{host: %s}]}}",
			name, b.ns, class, host)
	}
	a.create("site", "x").Admitted(t)
	for _, kind := range []string{"Ingress", "HTTPRoute", "GRPCRoute", "TLSRoute"} {
		b.take(kind, "login", host).Refused(t, "is held by HTTPProxy "+a.ns+"/site")
	}
	s.Create(t, inClass("classless", "")).Refused(t, "is held by")
	s.Create(t, annotated(inClass("twice", "ingressClassName: nginx,"), "projectcontour.io/ingress.class", "contour")).Refused(t,
		"is held by")
	s.Create(t, b.gatewayAPI("HTTPRoute", "local", "parentRefs: [{name: contour}], hostnames: [%s]", host)).Refused(t, "is held by")
	own := b.take("Ingress", "own", b.host("own")).Admitted(t)
	s.Patch(t, own, `{"metadata":{"annotations":{"nginx.ingress.kubernetes.io/server-alias":"`+host+`"}}}`).Refused(t, "is held by")
	if l := awaitLedger(t, 0); l.Version != 1 {
		t.Errorf("the ledger rests in format %d, which not every release reads", l.Version)
	}

	// Nothing else depends on hostwarden.
	d.Replicas[0].Kill()
	s.Create(t, inClass("nginx", "ingressClassName: nginx,")).Admitted(t)
	s.Create(t, b.routeOn(a, "elsewhere", "hostnames: [%s]", host)).Admitted(t)
	s.Patch(t, own, `{"metadata":{"annotations":{"note":"x"}}}`).Admitted(t)
	b.take("Ingress", "down", b.host("down")).Refused(t, "failed calling webhook")
}

func TestARoleThatLacksTheDefaultKindsGoesOn(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	r := serve(t, cluster.Options{}).Replicas[0]
	r.Stop()
	restore := withoutPermission(t, "ingresses")
	e2e.Must(t, r.Start(t.Context()))
	page, err := r.Get("/readyz?verbose")
	e2e.Must(t, err)
	e2e.Contains(t, page, "[ ] fqdn/ingresses.networking.k8s.io: missing permission: list ingresses.networking.k8s.io; the job goes on without it")
	a.create("site", "x").Admitted(t)
	b.take("HTTPProxy", "site", a.host("x")).Refused(t, "is held by")
	b.try("Ingress", "login", a.host("x")).Admitted(t, "did not check its hosts: missing permission")
	restore()
	awaitRefusal(t, "is held by", func() e2e.Result { return b.try("Ingress", "login", a.host("x")) })
}

func TestListenersAndTheHostsThatRoutesGetFromThem(t *testing.T) {
	platform, shop, tenant := newTeam(t), newTeam(t), newTeam(t)
	d := serve(t, cluster.Options{Values: []string{everyKind, "platformNamespaces={" + platform.ns + "}"}})
	granted, free, later := platform.host("shop"), platform.host("free"), platform.host("later")
	grant(t, "shop", "domain: %s, namespaces: [%s]", granted, shop.ns)
	awaitRefusal(t, "DomainGrant shop", func() e2e.Result { return tenant.dryRun(tenant.edge(granted)) })
	edge := s.Create(t, platform.edge(granted, free, platform.host("*"))).Admitted(t)
	onListener := func(tm team, listener string) *unstructured.Unstructured {
		return tm.gatewayAPI("HTTPRoute", listener, "parentRefs: [{name: edge, namespace: %s, sectionName: %s}]", platform.ns, listener)
	}
	awaitRefusal(t, "it gets a listener's host", func() e2e.Result { return tenant.dryRun(onListener(tenant, "l0")) })
	s.Create(t, onListener(shop, "l1")).Admitted(t)
	held := "is held by HTTPRoute " + shop.ns + "/l1"
	s.Create(t, onListener(tenant, "l1")).Refused(t, held)
	s.Create(t, tenant.routeOn(platform, "named", "hostnames: [%s]", free)).Refused(t, held)
	s.Create(t, tenant.gatewayAPI("ListenerSet", "set", "parentRef: {name: edge, namespace: %s}, %s", platform.ns,
		listeners(free))).Refused(t, held)

	// The platform prepares any host, and holds nothing by it.
	s.Create(t, platform.routeOn(platform, "solver", "hostnames: [%s, %s], %s", granted, free, solver)).Admitted(t)
	s.Create(t, platform.routeOn(platform, "redirect", redirect)).Admitted(t)
	s.Create(t, shop.routeOn(platform, "web", "hostnames: [%s]", granted)).Admitted(t)
	s.Create(t, tenant.routeOn(platform, "solver", "hostnames: [%s], %s", free, solver)).Refused(t, held)
	s.Patch(t, platform.routeOn(platform, "solver", ""), `{"spec":{"rules":[{}]}}`).Refused(t, "DomainGrant shop")
	record := annotated(tenant.routeOn(platform, "dns", "hostnames: [%s]", tenant.host("own")), "note", "x")
	s.Patch(t, s.Create(t, record).Admitted(t), `{"metadata":{"annotations":{"external-dns.alpha.kubernetes.io/hostname":"`+granted+`"}}}`).
		Refused(t, "asks for a DNS record")

	// The platform's later edit of a listener is not refused, and the duplicate is reported.
	s.Create(t, onListener(tenant, "l2")).Admitted(t)
	s.Create(t, shop.routeOn(platform, "later", "hostnames: [%s]", later)).Admitted(t)
	before := d.Sum("hostwarden_duplicate_hosts")
	s.MustKubectl(t, "", "patch", "gateways.gateway.networking.k8s.io", edge.GetName(), "-n", platform.ns, "--type=json", "-p",
		`[{"op":"replace","path":"/spec/listeners/2/hostname","value":"`+later+`"}]`)
	eventually(t, before+1, func() float64 { return d.Sum("hostwarden_duplicate_hosts") })
	eventually(t, []string{"l2"}, tenant.events)
	if l := awaitLedger(t, 0); l.Version != 3 {
		t.Errorf("the ledger has format %d, which an older replica would take for damage", l.Version)
	}
}

func TestPathsOnASharedHost(t *testing.T) {
	platform, orders, portal := newTeam(t), newTeam(t), newTeam(t)
	serve(t, cluster.Options{Values: cluster.HostValues()})
	api := platform.host("api")
	route := func(tm team, name, matchType, path string) *unstructured.Unstructured {
		return tm.routeOn(platform, name, "hostnames: [%s], rules: [{matches: [{path: {type: %s, value: %s}}]}]", api, matchType, path)
	}
	grant(t, "portal", "domain: %s, namespaces: [%s, %s], shared: true", api, portal.ns, orders.ns)
	root := s.Create(t, route(portal, "root", "PathPrefix", "/")).Admitted(t)
	e2e.Eventually(t, func() error {
		if r := orders.dryRun(route(orders, "root", "PathPrefix", "/")); len(r.Warnings) != 1 ||
			!strings.Contains(r.Warnings[0], "also matched") {
			return fmt.Errorf("got the warnings %q and the error %v", r.Warnings, r.Err) //nolint:errorlint // it may be nil
		}
		return nil
	})

	grant(t, "portal", "domain: %s, namespaces: [%s]", api, portal.ns)
	grant(t, "orders", "domain: %s, namespaces: [%s], paths: [/v1/orders]", api, orders.ns)
	awaitRefusal(t, "DomainGrant orders", func() e2e.Result { return portal.dryRun(route(portal, "grab", "Exact", "/v1/orders/7")) })
	s.Create(t, route(orders, "v1", "PathPrefix", "/v1/orders")).Admitted(t)
	s.Create(t, route(orders, "wide", "PathPrefix", "/v1")).Refused(t, "DomainGrant portal")
	s.Create(t, route(portal, "pattern", "RegularExpression", "/v1.*")).Refused(t, "needs all of it")
	portal.take("HTTPProxy", "proxy", api).Refused(t, "needs all of it")
	s.Patch(t, root, `{"spec":{"rules":[{"matches":[{"path":{"value":"/v1/orders/7"}}]}]}}`).Refused(t, "DomainGrant orders")
	s.Patch(t, root, `{"spec":{"rules":[{"matches":[{"path":{"value":"/v1/orders7"}}]}]}}`).Admitted(t)
}

func TestAHandoverMovesAnyKind(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	serve(t, cluster.Options{Values: []string{everyKind, "fqdn.routeDomains={apps.example.com}",
		"fqdn.contourGateways={default/contour=contour}"}})
	for _, kind := range []string{"Ingress", "HTTPRoute", "ListenerSet", "Route", "VirtualService"} {
		host := a.host(strings.ToLower(kind))
		old := a.take(kind, "old", host).Admitted(t)
		b.take(kind, "new", host).Refused(t, fmt.Sprintf("is held by %s %s/old", kind, a.ns))
		s.Patch(t, old, `{"metadata":{"annotations":{"hostwarden.io/handover":"`+b.ns+`/new"}}}`).Admitted(t)
		b.take(kind, "other", host).Refused(t, "is held by")
		b.take(kind, "new", host).Admitted(t, "for a handover; either may get its requests")
	}

	grant(t, "apps", "domain: apps.example.com, namespaces: []")
	awaitRefusal(t, "DomainGrant apps", func() e2e.Result {
		return b.dryRun(annotated(cluster.Holder("Route", b.ns, "web", "shop.apps.example.com"), "openshift.io/host.generated", "true"))
	})
	b.take("Route", "web", "web-"+b.ns+".apps.example.com").Admitted(t)
}

func TestRivalsOfTheNewKindsHaveOneWinnerForEachHost(t *testing.T) {
	const hosts = 500
	kinds := []string{"Gateway", "ListenerSet", "Route", "VirtualService"}
	own := e2e.Own(t, cluster.Gateways, cluster.ListenerSets, cluster.OpenShiftRoutes, cluster.VirtualServices)
	values := []string{"fqdn.hostKinds={" + strings.Join(kinds, ",") + "}", "fqdn.uniqueness=cluster"}
	teams := []string{own.Namespace(t), own.Namespace(t), own.Namespace(t), own.Namespace(t)}
	own.Serve(t, cluster.Options{Replicas: 3, Features: "fqdn", Values: values})
	cluster.Parallel(8, hosts, func(h int) {
		name, errs := fmt.Sprint("h", h), make([]error, len(teams))
		cluster.Parallel(len(teams), len(teams), func(i int) {
			errs[i] = own.Apply(t.Context(), cluster.Holder(kinds[(h+i)%len(kinds)], teams[i], name, name+".example.com"))
		})
		errs = slices.DeleteFunc(errs, func(err error) bool { return err != nil && strings.Contains(err.Error(), "choose another host") })
		if len(errs) != 1 || errs[0] != nil {
			t.Errorf("%s: beside the refusals, the answers are %v", name, errs)
		}
	})
}

func TestAKindsCRDComesAndGoes(t *testing.T) {
	own := e2e.Own(t, cluster.AlphaTLSRoutes)
	a, b := own.Namespace(t), own.Namespace(t)
	own.Serve(t, cluster.Options{Replicas: 2, Features: "fqdn", Values: cluster.HostValues()})
	for round := range 2 {
		host := func(label any) string { return fmt.Sprintf("%v.round-%d.example.com", label, round) }
		route := cluster.Holder("TLSRoute", a, "passthrough", host("tls"))
		route.SetAPIVersion("gateway.networking.k8s.io/v1alpha2")
		e2e.Eventually(t, admits(func() e2e.Result { return own.Create(t, route) }))
		for range 6 { // on either replica, whether or not it has noticed the API
			own.Create(t, cluster.Holder("Ingress", b, "rival", host("tls"))).Refused(t, "TLSRoute "+a+"/passthrough")
		}
		own.MustKubectl(t, "", "delete", "crd", string(cluster.TLSRoutes))
		for i := range 20 {
			own.Create(t, cluster.Holder("Ingress", b, fmt.Sprint("site-", round, "-", i), host(i))).Admitted(t)
		}
		e2e.Must(t, own.InstallCRDs(t.Context(), cluster.AlphaTLSRoutes))
	}
}
