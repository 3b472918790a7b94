package fqdn

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// grant applies a DomainGrant until the test ends.
func grant(t *testing.T, name, format string, args ...any) {
	t.Helper()
	obj := e2e.Object(t, "{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: %s}, spec: {%s}}", name, fmt.Sprintf(format, args...))
	e2e.Must(t, s.Apply(t.Context(), obj))
	t.Cleanup(func() {
		_ = cluster.ResourceOf(s.Dynamic, obj).Delete(context.Background(), name, metav1.DeleteOptions{}) // it may have been applied twice
	})
}

func (tm team) label(label string) {
	s.MustKubectl(tm.t, "", "label", "--overwrite", "namespace", tm.ns, label)
}

func admits(write func() e2e.Result) func() error { return func() error { return write().Err } }

func TestGrantCRDValidatesItself(t *testing.T) {
	create := func(spec string) e2e.Result {
		return s.Create(t, e2e.Object(t, "{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: trial}, spec: {%s}}", spec))
	}
	for spec, want := range map[string]string{
		"namespaces: [a]":                                                                 "spec.domain: Required",
		"domain: '*.x.test', namespaces: [a]":                                             "with no wildcard",
		"domain: X.test, namespaces: [a]":                                                 "lower-case",
		"domain: x.test":                                                                  "must have namespaces, namespaceSelector or perNamespace",
		"domain: x.test, namespaces: [A]":                                                 "spec.namespaces[0]",
		"domain: x.test, namespaces: [a], paths: [/a/../b]":                               "spec.paths[0]",
		"domain: x.test, perNamespace: true, paths: [/a]":                                 "paths cannot be set with it",
		"domain: x.test, perNamespace: true, exact: true":                                 "exact cannot be set with it",
		"domain: x.test, perNamespace: true, shared: true":                                "shared cannot be set with it",
		"domain: x.test, namespaceSelector: {matchLabels: {'a b': c}}":                    "the name of a label",
		"domain: x.test, namespaceSelector: {matchExpressions: [{key: a, operator: In}]}": "need values",
	} {
		create(spec).Refused(t, want)
	}
	defer s.Delete(t, create("domain: x.test, namespaces: [a], namespaceSelector: {matchLabels: {team: a}}").Admitted(t))
	e2e.Contains(t, s.MustKubectl(t, "", "get", "domaingrants"), "DOMAIN", "x.test", `["a"]`, `"team":"a"`, "SHARED")
}

func TestDomains(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	d := serve(t, cluster.Options{Values: append(cluster.HostValues(), "fqdn.ingressClasses={contour,other}")})
	shop := a.host("shop")
	early := b.take("Ingress", "early", "early."+shop).Admitted(t)
	grant(t, "shop", "domain: %s, namespaces: [%s]", shop, a.ns)
	refusal := fmt.Sprintf("which DomainGrant shop does not give to namespace %q; choose another host, or ask to be added to that grant", b.ns)
	awaitRefusal(t, refusal, func() e2e.Result { return b.try("HTTPProxy", "login", "login."+shop) })
	for _, kind := range []string{"Ingress", "HTTPRoute", "GRPCRoute", "TLSRoute"} {
		b.take(kind, "login", b.host("own"), "login."+shop).Refused(t, refusal)
	}
	s.Create(t, cluster.Proxy(b.ns, "other-class", "other", shop)).Refused(t, refusal)
	b.take("HTTPProxy", "wide", a.host("*")).Refused(t, "reaches into domain", "DomainGrant shop")
	a.take("HTTPProxy", "login", "login."+shop).Admitted(t)

	// What was stored before the grant stays editable, as long as it gains nothing.
	s.Patch(t, early, fmt.Sprintf(`{"spec":{"rules":[{"host":"early.%s"},{"host":%q}]}}`, shop, b.host("free"))).Admitted(t)
	s.Patch(t, early, fmt.Sprintf(`{"spec":{"tls":[{"hosts":["late.%s"]}]}}`, shop)).Refused(t, refusal)
	s.Patch(t, early, `{"metadata":{"annotations":{"kubernetes.io/ingress.class":"other"}}}`).Refused(t, refusal)

	// The longest domain decides, and a label counts from when it is set.
	grant(t, "pay", "domain: pay.%s, namespaceSelector: {matchLabels: {pays: %s}}", shop, a.ns)
	awaitRefusal(t, "DomainGrant pay", func() e2e.Result { return a.try("HTTPProxy", "pay", "pay."+shop) })
	b.take("HTTPProxy", "pay", "pay."+shop).Refused(t, "DomainGrant pay")
	b.label("pays=" + a.ns)
	e2e.Eventually(t, admits(func() e2e.Result { return b.take("HTTPProxy", "pay", "pay."+shop) }))

	grant(t, "apps", "domain: %s, perNamespace: true", a.host("apps"))
	awaitRefusal(t, "only \""+a.host(b.ns+".apps"), func() e2e.Result { return b.try("HTTPProxy", "app", a.host(a.ns+".apps")) })
	b.take("HTTPProxy", "app", a.host("www."+b.ns+".apps")).Admitted(t)

	// A shared host may be split, and still has one root HTTPProxy.
	portal, duplicates := a.host("portal"), func() float64 { return d.Sum("hostwarden_duplicate_hosts") }
	before := duplicates()
	grant(t, "portal", "domain: %s, namespaces: [%s, %s], shared: true", portal, a.ns, b.ns)
	a.take("HTTPProxy", "portal", portal).Admitted(t)
	e2e.Eventually(t, admits(func() e2e.Result { return b.take("Ingress", "portal", portal) }))
	b.take("HTTPProxy", "portal", portal).Refused(t, "is held by HTTPProxy "+a.ns+"/portal;")
	grant(t, "portal", "domain: %s, namespaces: [%s, %s]", portal, a.ns, b.ns)
	eventually(t, before+1, duplicates)
	eventually(t, []string{"portal"}, b.events)
}

func TestUngrantedHostsCanBeDenied(t *testing.T) {
	tm := newTeam(t)
	serve(t, cluster.Options{Values: []string{"fqdn.ungrantedHosts=deny"}})
	tm.create("a", "x").Refused(t, "is in no granted domain")
	s.Create(t, cluster.Proxy(tm.ns, "included", "contour", "")).Admitted(t)
	grant(t, "own", "domain: %s, namespaces: [%s]", tm.host("x"), tm.ns)
	e2e.Eventually(t, admits(func() e2e.Result { return tm.create("a", "x") }))
}

// withoutPermission takes some resources out of hostwarden's role.
func withoutPermission(t *testing.T, resources ...string) (restore func()) {
	rules := s.MustKubectl(t, "", "get", "clusterrole", "hostwarden", "-o", "jsonpath={.rules}")
	setRules := func(rules string) {
		s.MustKubectl(t, "", "patch", "clusterrole", "hostwarden", "--type=merge", "-p", `{"rules":`+rules+`}`)
	}
	fewer := rules
	for _, resource := range resources {
		fewer = strings.ReplaceAll(fewer, `"`+resource+`"`, `"nothing"`)
	}
	setRules(fewer)
	return func() { setRules(rules) }
}

func TestUpgradeWithoutThePermissionForGrants(t *testing.T) {
	tm := newTeam(t)
	d := serve(t, cluster.Options{})
	r := d.Replicas[0]
	grant(t, "closed", "domain: %s, namespaces: []", tm.host("closed"))
	r.Stop()
	restore := withoutPermission(t, "domaingrants", "namespaces")
	e2e.Must(t, r.Start(t.Context()))
	page, err := r.Get("/readyz?verbose")
	e2e.Must(t, err)
	e2e.Contains(t, page, "[ ] fqdn/domaingrants.hostwarden.io: missing permission: list domaingrants.hostwarden.io; the job goes on without it")
	tm.create("a", "x").Admitted(t)
	tm.create("b", "x").Refused(t, "/a;")

	restore()
	awaitRefusal(t, "DomainGrant closed", func() e2e.Result { return tm.try("HTTPProxy", "c", tm.host("closed")) })
}

func TestWarnNamespaces(t *testing.T) {
	strict, lenient, other := newTeam(t), newTeam(t), newTeam(t)
	lenient.label("hosts=warn")
	other.label("hosts=warn")
	serve(t, cluster.Options{Values: append(cluster.HostValues(), "fqdn.warnNamespaces=hosts=warn")})
	bystander(t, vetoAll)
	const warned = "hostwarden would refuse this: host "

	// What an enforced namespace holds or is granted stays its own.
	strict.create("site", "x").Admitted(t)
	lenient.take("HTTPProxy", "site", strict.host("x")).Refused(t, "is held by HTTPProxy "+strict.ns+"/site")
	grant(t, "warned", "domain: %s, namespaces: [%s]", other.host("granted"), other.ns)
	grant(t, "enforced", "domain: %s, namespaces: [%s]", strict.host("granted"), strict.ns)
	awaitRefusal(t, "DomainGrant enforced", func() e2e.Result { return lenient.try("Ingress", "granted", strict.host("granted")) })
	lenient.take("Ingress", "granted", other.host("granted")).Admitted(t, warned)

	held := other.create("site", "x").Admitted(t)
	awaitLedger(t, 0)
	lenient.take("Ingress", "both", other.host("x"), strict.host("y")).Admitted(t, warned)
	strict.create("next", "y").Refused(t, "is held by Ingress "+lenient.ns+"/both")

	// It counts from its admission on: the reservation outlasts the holder that was in its way.
	s.Patch(t, held, fmt.Sprintf(`{"spec":{"virtualhost":{"fqdn":%q}}}`, strict.host("z"))).Admitted(t)
	vetoed := cluster.Proxy(lenient.ns, "vetoed", "contour", strict.host("z"))
	vetoed.SetLabels(map[string]string{cluster.BystanderLabel: ""})
	s.Create(t, vetoed).Refused(t, "vetoed")
	s.Delete(t, held)
	strict.create("next", "z").Refused(t, "is reserved for HTTPProxy "+lenient.ns+"/vetoed")

	other.create("last", "last").Admitted(t)
	lenient.label("hosts-")
	awaitRefusal(t, "is held by", func() e2e.Result { return lenient.try("HTTPRoute", "late", other.host("last")) })
}
