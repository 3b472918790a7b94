package authgen

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
)

const (
	anonymous = "authScheme: {authentication: {all: {anonymous: {}}}}"
	open      = "{name: l, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}"
	onPublic  = "parentRefs: [{namespace: edge, name: public}], "
)

func parse[T any](format string, args ...any) *T {
	return must(index.Decode[T](must(yaml.ToJSON(fmt.Appendf(nil, "---\n"+format, args...)))))
}

func gateway(name, listeners string) *index.Gateway {
	return parse[index.Gateway]("{metadata: {namespace: edge, name: %s}, spec: {listeners: [%s]}}", name, listeners)
}

func route(name, spec string) *index.Route {
	return parse[index.Route]("{metadata: {namespace: app, name: %s}, spec: {%s}}", name, spec)
}

func policy(name, route, spec string) *index.AuthPolicy {
	return parse[index.AuthPolicy]("{metadata: {namespace: app, name: %s}, spec: {targetRef: {kind: HTTPRoute, name: %s}, %s}}", name, route, spec)
}

func snapshot(objects ...any) *Snapshot {
	s := &Snapshot{}
	for _, obj := range objects {
		switch obj := obj.(type) {
		case *index.Gateway:
			s.PutGateway(obj)
		case *index.Route:
			s.PutRoute(obj)
		case *index.AuthPolicy:
			s.PutPolicy(obj)
		}
	}
	return s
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
		{allowing(all + ", kinds: [{kind: GRPCRoute}, {kind: HTTPRoute}]"), "", true},
		{allowing(all + ", kinds: [{group: example.com, kind: HTTPRoute}]"), "", false},
		{allowing("namespaces: {from: Selector}"), "", false},
		{allowing("namespaces: {from: Selector, selector: {}}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: app}}}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}"), "", true},
		{allowing("namespaces: {from: Selector, selector: {matchExpressions: [{key: a, operator: Unknown}]}}"), "", false},
	} {
		view := snapshot(gateway("public", tc.listener), route("r", "hostnames: [a.com], parentRefs: [{namespace: edge, name: public, "+tc.parent+"}]"))
		if problem := (Generator{View: view}).Generate(policy("p", "r", anonymous)).Problem; (problem == nil) != tc.want {
			t.Errorf("listener %s, parent {%s}: problem %v, want attached: %t", tc.listener, tc.parent, problem, tc.want)
		}
	}
}

func TestRulesFromARoute(t *testing.T) {
	for rules, want := range map[string]string{
		"":                                      "[{[] [] []}]",
		"{matches: [{path: {value: /cart/}}]}":  "[{[] [] [/cart /cart/*]}]",
		"{matches: [{path: {value: /a}}]}, {}":  "[{[] [] []}]",
		"{matches: [{path: {value: '/{id}'}}]}": "[{[] [] []}]",
		"{matches: [{path: {type: Exact, value: /b}, queryParams: [{name: a, value: b}]}, {path: {value: /a}}]}":       "[{[] [] [/a /a/* /b]}]",
		"{matches: [{method: PUT, path: {type: RegularExpression, value: /a.+}}, {method: GET, path: {type: Exact}}]}": "[{[] [GET] [/]} {[] [PUT] []}]",
	} {
		if got := fmt.Sprint((&target{route: route("r", "rules: ["+rules+"]")}).rules()); got != want {
			t.Errorf("rules [%s] give %s, want %s", rules, got, want)
		}
	}
}

func TestRoutesThatTakeOneHostFromAListenerConflict(t *testing.T) {
	for _, hostnames := range []string{"", "'*.com'", "'*.a.com'", "x.a.com"} {
		g := Generator{View: snapshot(gateway("public", strings.Replace(open, "port", "hostname: x.a.com, port", 1)),
			route("r", onPublic+"hostnames: ["+hostnames+"]"), route("s", onPublic), policy("older", "r", anonymous))}
		r := g.Generate(policy("younger", "s", anonymous))
		if r.Problem == nil || r.Problem.Reason != index.ReasonConflicted || r.AuthConfig != nil || len(r.AuthorizationPolicies) != 1 {
			t.Errorf("beside hostnames [%s], got %+v; want a conflict, no AuthConfig and one AuthorizationPolicy", hostnames, r)
		}
	}
}

func TestGeneratedNames(t *testing.T) {
	long := strings.Repeat("a", 250)
	names := map[string]bool{}
	for _, parts := range [][]string{
		{"a-b", "c", "g"}, {"a", "b-c", "g"}, {"a", "b.c", "g"}, {"a", "b", "c-g"},
		{"a", long + "b", "g"}, {"a", long + "c", "g"}, {"a", long + "b", "h"}, {long[:45] + ".b"},
	} {
		name := generatedName(parts...)
		if problems := validation.IsDNS1123Label(name); problems != nil || names[name] {
			t.Errorf("%q gives %q, which is taken or has the problems %q", parts, name, problems)
		}
		names[name] = true
	}
	// Stored objects are found by name, so an upgrade must not change it.
	if got, want := authorizationPolicyName(types.NamespacedName{Namespace: "shop", Name: "toystore"}, "public"), "shop-toystore-public-b9f0fe37c9dc77e2"; got != want {
		t.Errorf("got the name %q, want %q", got, want)
	}
}

func TestExplainingARequest(t *testing.T) {
	wide := policy("wide", "wide", "rules: [{hosts: [b.com]}, {methods: [PUT]}, {paths: ['/toys/{*}']}], "+anonymous)
	g := Generator{View: snapshot(
		gateway("public", open), gateway("inner", strings.Replace(open, "port", "hostname: x.a.com, port", 1)),
		route("wide", "hostnames: ['*.a.com', b.com], parentRefs: [{namespace: edge, name: public}, {namespace: edge, name: inner}]"),
		route("specific", onPublic+"hostnames: [y.a.com]"), wide, policy("specific", "specific", anonymous),
	)}
	for req, want := range map[Request]string{
		{"GET", "x.a.com", "/toys/1"}:     "inner rule 2, public rule 2, app/wide by x.a.com",
		{"PUT", "y.a.com:80", "/"}:        "public rule 1, app/specific by y.a.com",
		{"PUT", "z.a.com:1234", "/"}:      "app/wide by *.a.com",
		{"GET", "z.a.com", "/toys/1/a"}:   "app/wide by *.a.com",
		{"GET", "B.com:1234", "/toys/1/"}: "public rule 0, 404",
	} {
		var got []string
		for _, sender := range g.Generate(wide).Senders(req) {
			got = append(got, fmt.Sprintf("%s rule %d", sender.Gateway.Name, sender.Index))
		}
		if judge, host := g.Judge(req.Host); judge != nil {
			got = append(got, judge.Policy.ID()+" by "+host)
		} else {
			got = append(got, "404")
		}
		if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%v (-want +got):\n%s", req, diff)
		}
	}
}

// countingView counts the objects that lookups return.
type countingView struct {
	*Snapshot
	found *int
}

func counted[T any](v countingView, objects []*T) []*T {
	*v.found += len(objects)
	return objects
}

func (v countingView) Routes(key string) []*index.Route { return counted(v, v.Snapshot.Routes(key)) }

func (v countingView) Policies(key string) []*index.AuthPolicy {
	return counted(v, v.Snapshot.Policies(key))
}

func TestWorkDoesNotGrowWithThePoliciesOnAGateway(t *testing.T) {
	work := func(policies int) (found int) {
		view := snapshot(gateway("public", strings.Replace(open, "port", "hostname: '*.a.com', port", 1)))
		for i := range policies {
			name := fmt.Sprint("p", i)
			view.PutRoute(route(name, onPublic+"hostnames: ["+name+".a.com]"))
			view.PutPolicy(policy(name, name, anonymous))
		}
		g := Generator{View: countingView{view, &found}}
		for _, p := range g.OnRoute(view.Route("app", "p1")) {
			if dependents := g.Dependents(g.Generate(p)); len(dependents) > 0 {
				t.Errorf("a route affects %d other policies", len(dependents))
			}
		}
		return found
	}
	if few, many := work(10), work(1000); few != many || few == 0 {
		t.Errorf("a route change looks at %d objects among 10 policies, and at %d among 1,000", few, many)
	}
}
