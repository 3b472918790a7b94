package preview

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/store"
)

const (
	anonymous = "authScheme: {authentication: {all: {anonymous: {}}}}"
	keys      = "authScheme: {authentication: {staff: {jwt: {issuerUrl: 'https://sso.test'}}}}"
	open      = "{name: l, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}"
	onPublic  = "parentRefs: [{namespace: edge, name: public}], "
)

func parse[T any](format string, args ...any) *T {
	return must(index.Decode[T](must(yaml.ToJSON(fmt.Appendf(nil, "---\n"+format, args...)))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func gatewayOf(name, listeners string) *index.Gateway {
	return parse[index.Gateway]("{metadata: {namespace: edge, name: %s}, spec: {listeners: [%s]}}", name, listeners)
}

func route(name, spec string) *index.Route {
	return parse[index.Route]("{metadata: {namespace: app, name: %s}, spec: {%s}}", name, spec)
}

func policy(name, route, spec string) *index.AuthPolicy {
	return parse[index.AuthPolicy]("{metadata: {namespace: app, name: %s}, spec: {targetRef: {kind: HTTPRoute, name: %s}, %s}}", name, route, spec)
}

// public annotates a route.
func public(r *index.Route) *index.Route {
	r.Public = "on purpose"
	return r
}

func memory(options auth.Options, objects ...any) *Memory {
	options.PlainHosts = true
	m := NewMemory(options)
	put(m, objects...)
	return m
}

func put(m *Memory, objects ...any) {
	for _, obj := range objects {
		switch obj := obj.(type) {
		case *index.Gateway:
			if obj.Parent.Name != "" {
				m.PutListenerSet(obj)
			} else {
				m.PutGateway(obj)
			}
		case *index.Route:
			m.PutRoute(obj)
		case *index.AuthPolicy:
			m.PutPolicy(obj)
		case *domains.Grant:
			m.PutGrant(obj)
		case *index.GatewayClass:
			m.PutGatewayClass(obj)
		case *generated.AuthorizationPolicy:
			m.PutAuthorizationPolicy(obj)
		}
	}
}

func resolver(objects ...any) *auth.Resolver { return memory(auth.Options{}, objects...).Resolver() }

func resolve(r *auth.Resolver, p *index.AuthPolicy) *auth.Result {
	return r.Resolve(p.NamespacedName(), p)
}

func planFor(r *auth.Resolver, p *index.AuthPolicy) plan.Plan {
	return plan.For(resolve(r, p), plan.Progress{})
}

func TestWhatARouteAttachesTo(t *testing.T) {
	allowing := func(allowed string) string {
		return "{name: l, protocol: HTTP, port: 80, allowedRoutes: {" + allowed + "}}"
	}
	const all = "namespaces: {from: All}"
	for _, tc := range []struct {
		listener, parent string
		want             bool
	}{
		{open, "", true},
		{"{name: l, protocol: HTTP, port: 80}", "", false},
		{open, "sectionName: l, port: 80", true},
		{open, "sectionName: m", false},
		{open, "port: 81", false},
		{open, "group: ''", false},
		{open, "kind: ListenerSet", false},
		{open + ", {name: m, protocol: HTTP, port: 80, hostname: '*.com'}", "", false},
		{open + ", {name: m, protocol: HTTP, port: 81, hostname: '*.com'}", "", true},
		{open + ", {name: m, protocol: HTTP, port: 80, hostname: b.com}", "", true},
		{allowing(all + ", kinds: [{kind: GRPCRoute}, {kind: HTTPRoute}]"), "", true},
		{allowing(all + ", kinds: [{group: example.com, kind: HTTPRoute}]"), "", false},
		{allowing("namespaces: {from: Selector}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {}}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: app}}}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {matchExpressions: [{key: a, operator: Unknown}]}}"), "", false},
	} {
		view := resolver(gatewayOf("public", tc.listener), route("r", "hostnames: [a.com], parentRefs: [{namespace: edge, name: public, "+tc.parent+"}]"))
		if problem := resolve(view, policy("p", "r", anonymous)).Problem; (problem == nil) != tc.want {
			t.Errorf("listener %s, parent {%s}: problem %v, want attached: %t", tc.listener, tc.parent, problem, tc.want)
		}
	}
}

func TestRoutesThatTakeOneHostFromAListenerConflict(t *testing.T) {
	for _, hostnames := range []string{"", "'*.com'", "'*.a.com'", "x.a.com"} {
		r := memory(auth.Options{}, gatewayOf("public", listener("x.a.com")), route("r", onPublic+"hostnames: ["+hostnames+"]"), route("s", onPublic),
			policy("older", "r", anonymous), policy("younger", "s", anonymous)).Settle()["app/younger"]
		if r.Problem == nil || r.Problem.Reason != index.ReasonConflicted || r.Config != nil || len(r.Policies) != 2 {
			t.Errorf("beside hostnames [%s], got %+v; want a conflict, no AuthConfig, and AuthorizationPolicies that send and deny", hostnames, r)
		}
	}
}

// countingReader counts the objects that lookups return.
type countingReader[T any] struct {
	store.Reader[T]
	found *int
}

func (c countingReader[T]) Find(key string) []*T {
	objects := c.Reader.Find(key)
	*c.found += len(objects)
	return objects
}

// work returns how many objects it takes to sync and to admit the policy app/p1.
func work(m *Memory) (found int) {
	m.Settle()
	o := m.Objects()
	o.Policies, o.HTTPRoutes = countingReader[index.AuthPolicy]{o.Policies, &found}, countingReader[index.Route]{o.HTTPRoutes, &found}
	r, p := auth.NewResolver(o, auth.Options{}), o.Policies.Get("app", "p1")
	found += len(r.ByRoute(nil, o.HTTPRoutes.Get("app", "p1")).Others)
	planFor(r, p)
	r.Admit(p, p)
	return found
}

func TestWorkDoesNotGrowWithOtherPolicies(t *testing.T) {
	for name, add := range map[string]func(m *Memory, name string){
		"on one Gateway": func(m *Memory, name string) {
			m.PutRoute(route(name, onPublic+"hostnames: ["+name+".a.com]"))
			m.PutPolicy(policy(name, name, anonymous))
		},
		"that name its host and have no target": func(m *Memory, name string) {
			m.PutPolicy(policy(name, name, "rules: [{hosts: [p1.a.com]}], "+anonymous))
		},
		"that name a wildcard over its host and have no target": func(m *Memory, name string) {
			m.PutPolicy(policy(name, name, "rules: [{hosts: ['*.com']}], "+anonymous))
		},
	} {
		among := func(others int) int {
			m := memory(auth.Options{}, gatewayOf("public", listener("*.a.com")), gatewayPolicy(keys),
				route("p1", onPublic+"hostnames: [p1.a.com]"), policy("p1", "p1", anonymous))
			for i := range others {
				add(m, fmt.Sprint("q", i))
			}
			return work(m)
		}
		if few, many := among(10), among(300); few != many || few == 0 {
			t.Errorf("policies %s: a sync looks at %d objects among 10, and at %d among 300", name, few, many)
		}
	}
}

func listener(host string) string {
	return strings.Replace(open, "port", "hostname: '"+host+"', port", 1)
}

func gatewayPolicy(spec string) *index.AuthPolicy {
	return parse[index.AuthPolicy]("{metadata: {namespace: edge, name: all}, spec: {targetRef: {kind: Gateway, name: public}, %s}}", spec)
}

// FuzzPolicy checks that no policy makes generation panic, or yields an AuthConfig without authentication.
func FuzzPolicy(f *testing.F) {
	const valid = `"targetRef": {"kind": "HTTPRoute", "name": "r"}, "authScheme": {"authentication": {"a": {"anonymous": {}}}}`
	f.Add(`{` + valid + `}`)
	f.Add(`{"rules": [{"hosts": ["x.a.com"], "paths": ["/a*"]}, {"methods": ["GET"]}], ` + valid + `}`)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := index.Decode[index.AuthPolicy]([]byte(`{"spec": ` + text + `, "metadata": {"namespace": "app", "name": "p"}}`))
		if err != nil || p.Status.LastGood != nil {
			return
		}
		m := memory(auth.Options{}, gatewayOf("public", open), route("r", onPublic+"hostnames: ['*.a.com']"))
		refusal := m.Resolver().Admit(p, nil).Refusal
		m.PutPolicy(p)
		config := m.Settle()[p.ID()].Config
		if refusal != nil && config != nil {
			t.Errorf("%s is refused, and yet generated", text)
		}
		if config != nil && len(spec.FieldsOf(config.Scheme)["authentication"]) <= len(`{"":{}}`) {
			t.Errorf("%s yields an AuthConfig without authentication", text)
		}
	})
}
