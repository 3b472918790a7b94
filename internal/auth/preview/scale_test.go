package preview

import (
	"fmt"
	"testing"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/store"
)

// crowd is many routes with a policy each, on one Gateway.
type crowd struct {
	oneHost, floor, filter bool
	// unjudged says that the policies came before their routes, so that admission could refuse none.
	unjudged bool
}

func (c crowd) objects(n int) (rest []any, policies []*index.AuthPolicy) {
	rest = []any{gatewayOf("public", listener("*.a.com"))}
	if c.floor {
		policies = append(policies, gatewayPolicy(keys))
	}
	for i := range n {
		name := fmt.Sprint("p", i)
		host := name
		if c.oneHost {
			host = "api"
		}
		rest = append(rest, route(name, onPublic+"hostnames: ["+host+".a.com], rules: [{matches: [{path: {value: /"+name+"}}]}]"))
		policies = append(policies, policy(name, name, anonymous))
	}
	return rest, policies
}

// BenchmarkCrowd does what check does. The time for a policy should not grow with their number.
func BenchmarkCrowd(b *testing.B) {
	for name, c := range map[string]crowd{
		"own hosts":                {},
		"own hosts, floor":         {floor: true},
		"own hosts, floor, filter": {floor: true, filter: true},
		"one host":                 {oneHost: true},
		"one host, floor":          {oneHost: true, floor: true},
		"one host, floor, filter":  {oneHost: true, floor: true, filter: true},
		"one host, unjudged":       {oneHost: true, floor: true, unjudged: true},
	} {
		for _, n := range []int{200, 2000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				rest, policies := c.objects(n)
				for b.Loop() {
					m := memory(auth.Options{GatewayFilter: c.filter}, rest...)
					for _, p := range policies {
						if c.unjudged {
							m.PutPolicy(p)
						} else if m.Resolver().Admit(p, nil).Refusal == nil {
							m.PutPolicy(p)
							m.Sync(p.NamespacedName())
						}
					}
					m.Settle()
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/policy")
			})
		}
	}
}

func TestThoseWhoMayNotHaveAHostCostNoClaims(t *testing.T) {
	m := memory(auth.Options{}, gatewayOf("public", listener("*.a.com")), route("p1", onPublic+"hostnames: [p1.a.com]"), policy("p1", "p1", anonymous),
		gatewayOf("own", listener("*.com")), parse[domains.Grant]("{metadata: {name: b}, spec: {domain: b.com, namespaces: [other]}}"))
	for i := range 20 {
		name := fmt.Sprint("q", i)
		put(m, route(name, "parentRefs: [{namespace: edge, name: own}]"), policy(name, name, anonymous))
	}
	if problem := m.Settle()["app/q0"].Problem; problem == nil || problem.Reason != index.ReasonNotGranted {
		t.Fatalf("a policy for *.com has the problem %v", problem)
	}
	// Neither the policy under their wildcard nor one of themselves looks at the others.
	for _, name := range []string{"p1", "q7"} {
		o, targets := m.Objects(), map[string]bool{}
		o.HTTPRoutes = watchedReader{o.HTTPRoutes, targets}
		planFor(auth.NewResolver(o, auth.Options{}), o.Policies.Get("app", name))
		if len(targets) > 2 {
			t.Errorf("a sync of %s worked out %d claims", name, len(targets))
		}
	}
}

// watchedReader notes the routes that are got by name, as the target of each claim is.
type watchedReader struct {
	store.Reader[index.Route]
	got map[string]bool
}

func (w watchedReader) Get(namespace, name string) *index.Route {
	w.got[name] = true
	return w.Reader.Get(namespace, name)
}
