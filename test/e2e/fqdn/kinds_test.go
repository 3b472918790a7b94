package fqdn

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestAHostBelongsToOneNamespace(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	d := serve(t, cluster.Options{Replicas: 2, Values: cluster.HostValues()})
	kinds := []string{"HTTPProxy", "Ingress", "HTTPRoute", "GRPCRoute", "TLSRoute"}
	for _, holder := range kinds {
		host := a.host(strings.ToLower(holder))
		a.take(holder, "site", host).Admitted(t)
		for _, taker := range kinds {
			b.take(taker, "site", host).Refused(t, fmt.Sprintf(`host %q in class "contour" is held by %s %s/site; choose another host`, host, holder, a.ns))
		}
	}

	// Within a namespace all but a second HTTPProxy passes.
	host := a.host("httpproxy")
	for _, kind := range []string{"Ingress", "HTTPRoute", "GRPCRoute"} {
		a.take(kind, "with", host).Admitted(t)
	}
	a.take("HTTPProxy", "with", host).Refused(t, "is held by HTTPProxy "+a.ns+"/site;")
	awaitRefusal(t, ", and 1 more; choose another host", func() e2e.Result { return b.try("Ingress", "x", host) })

	// A request takes all its hosts or none, and those for TLS count.
	ingress := cluster.Holder("Ingress", b.ns, "tls", b.host("free"))
	ingress.Object["spec"].(map[string]any)["tls"] = []any{map[string]any{"hosts": []any{host}}}
	s.Create(t, ingress).Refused(t, host)
	a.take("Ingress", "free", b.host("free")).Admitted(t)

	// Another class or Gateway is another group, and an Ingress may have any class.
	elsewhere := cluster.Holder("Ingress", b.ns, "nginx", host)
	elsewhere.SetAnnotations(map[string]string{"projectcontour.io/ingress.class": "nginx"})
	s.Create(t, elsewhere).Refused(t, "is held by") // some controllers go by the field
	delete(elsewhere.Object["spec"].(map[string]any), "ingressClassName")
	s.Patch(t, s.Create(t, elsewhere).Admitted(t), `{"metadata":{"annotations":null}}`).Refused(t, "is held by")
	patchStatus := func(patch string) e2e.Result {
		_, err := s.Kubectl(t.Context(), "", "patch", "ingress", "nginx", "-n", b.ns, "--subresource=status", "--type=merge", "-p", patch)
		return e2e.Result{Err: err}
	}
	patchStatus(`{"metadata":{"annotations":null}}`).Refused(t, "is held by")
	onOwnGateway := func(tm team) e2e.Result {
		return s.Create(t, e2e.Object(t, `{apiVersion: gateway.networking.k8s.io/v1beta1, kind: HTTPRoute, metadata: {name: own, namespace: %s},
			spec: {hostnames: [%s], parentRefs: [{name: own, namespace: %s}]}}`, tm.ns, host, b.ns))
	}
	own := onOwnGateway(b).Admitted(t)
	onOwnGateway(a).Refused(t, fmt.Sprintf("host %q on Gateway %s/own is held by HTTPRoute %[2]s/own", host, b.ns))
	s.Patch(t, own, `{"spec":{"parentRefs":[{"name":"own"},{"name":"contour","namespace":"default"}]}}`).Refused(t, `in class "contour" is held by`)

	var many []string
	for i := range 1200 {
		many = append(many, b.host(fmt.Sprint(i)))
	}
	b.take("Ingress", "many", many...).Refused(t, "its 1200 hosts take", "split it into several")
	b.take("Ingress", "many", many[:1000]...).Admitted(t)
	a.take("HTTPProxy", "last", many[999]).Refused(t, "/many;")

	for _, r := range d.Replicas {
		r.Kill()
	}
	patchStatus(`{"status":{"loadBalancer":{"ingress":[{"hostname":"lb.example.com"}]}}}`).Admitted(t)
}

func TestAListOfKindsLeavesTheOthersAlone(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	d := serve(t, cluster.Options{Values: []string{"fqdn.hostKinds={HTTPProxy}"}})
	b.take("Ingress", "before", a.host("x")).Admitted(t)
	a.create("site", "x").Admitted(t)
	if l := awaitLedger(t, 0); l.Version != 1 {
		t.Errorf("the ledger has format %d", l.Version)
	}
	d.Replicas[0].Kill()
	b.take("Ingress", "after", a.host("x")).Admitted(t)
	b.take("HTTPRoute", "after", a.host("x")).Admitted(t)
}
