package preview

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
)

// fates words what becomes of "METHOD host/path" on each Gateway.
func fates(m *Memory, request string) string {
	method, address, _ := strings.Cut(request, " ")
	host, path, _ := strings.Cut(address, "/")
	port := int32(80)
	if _, number, named := strings.Cut(host, ":"); named {
		_, _ = fmt.Sscan(number, &port) // some spellings have no number there
	}
	var all []string
	for _, p := range m.Picture().Trace(Request{method, host, "/" + path}, port) {
		switch {
		case p.Conditional && all != nil: // it takes another request
		case p.Route == nil:
			all = append(all, "not served")
		case p.Denied != "":
			all = append(all, "denied")
		case len(p.Senders) == 0:
			all = append(all, "open")
		case len(p.Judges) == 0:
			all = append(all, "404")
		default:
			all = append(all, p.Judges[0].Config.Owner.String())
		}
	}
	return strings.Join(all, ", ")
}

func TestWhoJudges(t *testing.T) {
	edge, all := gatewayOf("public", listener("*.a.com")), gatewayPolicy(keys)
	health, probe := prefixed("health", "api.a.com", "/health"), policy("probe", "health", anonymous)
	admin, rest := inNamespace("ops", prefixed("admin", "api.a.com", "/admin")), inNamespace("ops", prefixed("rest", "*.a.com", "/"))
	ops := inNamespace("ops", policy("console", "admin", anonymous))
	apps, around := inNamespace("ops", policy("apps", "rest", anonymous)), route("health", onPublic+"hostnames: ['*.com', '*.api.a.com']")
	page := public(inNamespace("ops", prefixed("rest", "*.a.com", "/")))
	filter := auth.Options{GatewayFilter: true}
	for name, tc := range map[string]struct {
		options auth.Options
		// then comes once the first objects have settled.
		first, then []any
		want        map[string]string
	}{
		"spellings of a host": {first: []any{edge, all, health, probe, page}, want: map[string]string{
			"GET api.a.com/health": "app/probe", "GET api.a.com:1234/health": "app/probe", "GET api.a.com/other": "not served", "GET b.a.com:80/": "edge/all",
			"GET API.a.com/health": "denied", "GET api.a.com:1.a.com/health": "denied", "GET .api.a.com/health": "denied", "GET b.a.com:1234/": "edge/all",
		}},
		"the same with the filter": {options: filter, first: []any{edge, all, health, probe, rest}, want: map[string]string{
			"GET api.a.com:1234/health": "app/probe", "GET b.a.com:1234/": "edge/all", "GET b.a.com:abc/": "denied",
		}},
		"a route joins a held host": {first: []any{edge, all, health, probe}, then: []any{inNamespace("ops", prefixed("admin", "api.a.com", "/"))}, want: map[string]string{
			"GET api.a.com/health/deep": "app/probe", "GET api.a.com/healthy": "denied",
		}},
		"a policy's route gains the wildcard under another's name": {
			first: []any{edge, all, admin, prefixed("health", "own.a.com", "/"), probe}, then: []any{prefixed("health", "*.api.a.com", "/")},
			want: map[string]string{"GET api.a.com/admin": "edge/all", "GET b.api.a.com/": "denied"},
		},
		"a wildcard under a catch-all route": {
			first: []any{edge, all, rest}, then: []any{prefixed("health", "*.api.a.com", "/"), probe},
			want: map[string]string{"GET b.api.a.com/": "denied", "GET b.a.com/": "edge/all", "GET api.a.com/": "edge/all"},
		},
		"the same wildcard with the filter": {
			options: filter, first: []any{edge, all, rest}, then: []any{prefixed("health", "*.api.a.com", "/"), probe},
			want: map[string]string{"GET b.api.a.com/": "app/probe", "GET api.a.com/": "edge/all"},
		},
		"a wildcard's policy has a wider one too": {
			first: []any{gatewayOf("public", open), rest, apps, probe}, then: []any{around, admin}, want: map[string]string{"GET api.a.com/admin": "ops/apps"},
		},
		"the same over a catch-all route": {
			first: []any{gatewayOf("public", open), rest, apps, probe}, then: []any{around}, want: map[string]string{"GET api.a.com/admin": "ops/apps"},
		},
		"a canary joins it": {
			first: []any{edge, all, health, probe}, want: map[string]string{"GET api.a.com/health": "app/probe"},
			then: []any{route("canary", onPublic+"hostnames: [api.a.com], rules: [{matches: [{path: {value: /health}, headers: [{name: X, value: b}]}]}]")},
		},
		"a policy's route joins another's host": {
			first: []any{edge, all, admin, prefixed("health", "own.a.com", "/health"), probe}, then: []any{health},
			want: map[string]string{"GET api.a.com/admin": "edge/all", "GET api.a.com/health": "denied"},
		},
		"an older policy's route gains a held host": {
			first: []any{edge, admin, ops, prefixed("health", "own.a.com", "/health"), probe}, then: []any{health},
			want: map[string]string{"GET api.a.com/admin": "ops/console", "GET api.a.com/health": "denied"},
		},
		"a grant takes a host": {
			first: []any{edge, health, probe}, then: []any{admin, ops, grant("api.a.com", "ops")},
			want: map[string]string{"GET api.a.com/admin": "ops/console", "GET api.a.com/health": "denied"},
		},
		"a grant alone takes nothing": {first: []any{edge, health, probe}, then: []any{grant("api.a.com", "ops")}, want: map[string]string{"GET api.a.com/health": "app/probe"}},
		"a floor is raised": {
			first: []any{edge, all, health, probe}, then: []any{gatewayPolicy("overrides: {from: None}, " + keys)},
			want: map[string]string{"GET api.a.com/health": "edge/all"},
		},
		"a shared host": {options: filter, first: []any{edge, all, health, probe, admin, ops}, then: []any{prefixed("new", "api.a.com", "/new")}, want: map[string]string{
			"GET api.a.com/health": "app/probe", "GET api.a.com/admin": "ops/console", "GET api.a.com/new": "edge/all",
		}},
		"a route with no policy": {
			options: filter, first: []any{edge, health, policy("probe", "health", "rules: [{}], "+anonymous), admin},
			want: map[string]string{"GET api.a.com/health": "app/probe", "GET api.a.com/admin": "open"},
		},
		"two Gateways": {
			options: filter, want: map[string]string{"GET api.a.com/health": "app/inner, app/probe"},
			first: []any{edge, gatewayOf("inner", open), health, probe, policy("inner", "inner", anonymous), route("inner", "parentRefs: [{namespace: edge, name: inner}], hostnames: [api.a.com]")},
		},
		"one of two rules has a namesake": {
			options: filter, want: map[string]string{"GET api.a.com/health": "app/probe", "GET api.a.com/named": "denied"},
			first: []any{edge, all, probe, route("b", onPublic+"hostnames: [api.a.com], rules: [{name: main, matches: [{path: {value: /b}}]}]"),
				route("health", onPublic+"hostnames: [api.a.com], rules: [{matches: [{path: {value: /health}}]}, {name: main, matches: [{path: {value: /named}}]}]")},
		},
		"the same on a host that the Gateway's policy holds": {
			options: filter, want: map[string]string{"GET api.a.com/health": "app/probe", "GET api.a.com/named": "denied", "GET api.a.com/b": "edge/all"},
			first: []any{gatewayOf("public", listener("api.a.com")), all, route("b", onPublic+"rules: [{name: main, matches: [{path: {value: /b}}]}]")},
			then:  []any{probe, route("health", onPublic+"rules: [{matches: [{path: {value: /health}}]}, {name: main, matches: [{path: {value: /named}}]}]")},
		},
		"a policy comes to name a host that it judges by a wildcard": {
			first: []any{edge, prefixed("health", "own.org", "/health"), probe, rest, inNamespace("ops", policy("p", "rest", anonymous))},
			then:  []any{health, inNamespace("ops", route("rest", onPublic+"hostnames: ['*.a.com', api.a.com]"))},
			want:  map[string]string{"GET api.a.com/admin": "ops/p", "GET api.a.com/health": "denied, denied"},
		},
		"a wildcard that is not granted, over the owner's host": {
			first: []any{edge, grant("a.com", "ops"), admin, ops, prefixed("health", "own.a.com", "/health")},
			then:  []any{probe, route("health", onPublic+"hostnames: ['*.a.com', api.a.com], rules: [{matches: [{path: {value: /health}}]}]")},
			want:  map[string]string{"GET api.a.com/admin": "ops/console", "GET api.a.com/health": "denied", "GET b.a.com/health": "denied"},
		},
		"a second policy on a route, whose wildcard comes to reach into a grant": {
			first: []any{edge, prefixed("all", "*.a.com", "/"), policy("first", "all", "rules: [{methods: [GET]}], "+anonymous), policy("second", "all", anonymous)},
			then:  []any{grant("api.a.com", "ops")}, want: map[string]string{"POST b.a.com/": "denied"},
		},
		"a route on another port": {want: map[string]string{"GET api.a.com/": "not served", "GET api.b.com/": "open"}, first: []any{
			gatewayOf("public", listener("*.a.com")+", {name: other, protocol: HTTP, port: 8080, allowedRoutes: {namespaces: {from: All}}}"),
			route("r", "parentRefs: [{namespace: edge, name: public, port: 8080}]"),
		}},
		"exceptions and templates": {
			first: []any{edge, rest, inNamespace("ops", policy("p", "rest", "rules: [{paths: ['/a/{**}'], notPaths: [/a/health]}], "+anonymous))},
			want:  map[string]string{"GET b.a.com/a/x[": "ops/p", "GET b.a.com/a/health": "open", "GET b.a.com/b": "open"},
		},
		"a wildcard route comes over a held host": {
			first: []any{edge, all, health, probe}, then: []any{rest}, want: map[string]string{"GET api.a.com/health": "app/probe", "GET b.a.com/": "edge/all"},
		},
		"a route overrides on a listener's very host": {
			first: []any{gatewayOf("public", listener("api.a.com")), all}, then: []any{health, probe}, want: map[string]string{"GET api.a.com/health": "app/probe"},
		},
		"the Gateway's policy comes to an anonymous one's route": {
			first: []any{edge, health, policy("probe", "health", "rules: [{paths: [/health]}], "+anonymous)}, then: []any{all},
			want: map[string]string{"GET api.a.com/health": "app/probe", "GET api.a.com/health/deep": "denied"},
		},
		"an anonymous Gateway's policy stands in for no route's": {
			first: []any{gatewayOf("public", listener("*.a.com")+", {name: m, protocol: HTTP, port: 81, hostname: api.a.com}"), rest, apps},
			then:  []any{gatewayPolicy("rules: [{hosts: [api.a.com]}], " + anonymous)}, want: map[string]string{"GET api.a.com/": "ops/apps"},
		},
		"a route gains a host and a path while its policy is invalid": {
			first: []any{edge, health, probe},
			then: []any{policy("probe", "health", "authScheme: {}"), inNamespace("ops", prefixed("docs", "b.a.com", "/health/docs")),
				route("health", onPublic+"hostnames: [api.a.com, b.a.com], rules: [{matches: [{path: {value: /health}}, {path: {value: /new}}]}]")},
			want: map[string]string{
				"GET api.a.com/health": "app/probe", "GET api.a.com/new": "denied", "GET b.a.com/health": "denied", "GET b.a.com/health/docs": "open",
			},
		},
		"an invalid policy leaves open what its rules do": {
			first: []any{edge, health, policy("probe", "health", "rules: [{notPaths: [/health/x]}], "+keys)},
			then:  []any{policy("probe", "health", "rules: [{notPaths: [/health/x]}], authScheme: {}")},
			want:  map[string]string{"GET api.a.com/health": "app/probe", "GET api.a.com/health/x": "open"},
		},
		"a policy that was never valid": {
			first: []any{edge, health, policy("probe", "health", "rules: [{methods: [get]}], "+keys)}, want: map[string]string{"GET api.a.com/health": "denied"},
		},
		"a policy for one name of its route's wildcard, with the filter": {
			options: filter, first: []any{edge, all, rest, inNamespace("ops", policy("apps", "rest", "rules: [{hosts: [www.a.com]}], "+anonymous))},
			want: map[string]string{"GET b.a.com/": "edge/all", "GET www.a.com/": "denied"},
		},
		"methods and ports": {
			first: []any{gatewayOf("public", open+", {name: m, protocol: HTTP, port: 81, allowedRoutes: {namespaces: {from: All}}}"), health,
				policy("probe", "health", "rules: [{notMethods: [OPTIONS], ports: [81]}], "+keys)},
			want: map[string]string{"GET api.a.com:81/health": "app/probe", "OPTIONS api.a.com:81/health": "open", "GET api.a.com/health": "open"},
		},
		"a ListenerSet": {want: map[string]string{"GET b.org/": "edge/all", "GET c.org/": ""}, first: []any{
			parse[index.Gateway]("{metadata: {namespace: edge, name: public}, spec: {allowedListeners: {namespaces: {from: Selector, "+
				"selector: {matchLabels: {kubernetes.io/metadata.name: app}}}}, listeners: [%s]}}", listener("*.a.com")), all,
			parse[index.Gateway]("{metadata: {namespace: app, name: s}, spec: {parentRef: {namespace: edge, name: public}, listeners: [%s]}}", listener("b.org")),
			parse[index.Gateway]("{metadata: {namespace: ops, name: s}, spec: {parentRef: {namespace: edge, name: public}, listeners: [%s]}}", listener("c.org")),
			route("r", "parentRefs: [{kind: ListenerSet, name: s}, {kind: ListenerSet, namespace: ops, name: s}]"),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := memory(tc.options, tc.first...)
			m.Settle()
			put(m, tc.then...)
			for request, want := range tc.want {
				if got := fates(m, request); got != want {
					t.Errorf("%s: got %q, want %q", request, got, want)
				}
			}
		})
	}
}

func TestACrowdedHostIsDeniedWhole(t *testing.T) {
	m := memory(auth.Options{}, gatewayOf("public", listener("*.a.com")), gatewayPolicy(keys), prefixed("health", "api.a.com", "/health"), policy("probe", "health", anonymous))
	m.Settle()
	for i := range 512 {
		m.PutRoute(prefixed(fmt.Sprint("r", i), "api.a.com", fmt.Sprint("/", i)))
	}
	if got, rules := fates(m, "GET api.a.com/7"), m.Settle()["app/probe"].Policies[1].Spec.Rules; got != "denied" || len(rules) != 1 {
		t.Errorf("a request is %s, by %d rules; want it denied by one", got, len(rules))
	}
}

func TestOneTeamCannotFillTheFilter(t *testing.T) {
	m := memory(auth.Options{GatewayFilter: true}, gatewayOf("public", listener("*.a.com")), gatewayPolicy(keys),
		inNamespace("zoo", prefixed("health", "api.a.com", "/health")), inNamespace("zoo", policy("probe", "health", anonymous)))
	for i := range 200 {
		m.PutRoute(route(fmt.Sprint("r", i), onPublic+"hostnames: [api.a.com], rules: ["+strings.Repeat("{matches: [{path: {value: /many}}]}, ", 16)+"]"))
	}
	got := fates(m, "GET api.a.com/health")
	if size := len(must(json.Marshal(m.Filters()[0]))); got != "zoo/probe" || size < auth.MaxFilterBytes/2 || size > auth.MaxFilterBytes*11/10 {
		t.Errorf("the other team's request is judged by %q, and the filter has %d bytes", got, size)
	}
}

// TestExposuresAgreeWithTraces holds each row of hosts to the weakest of the requests that explain follows to its route.
func TestExposuresAgreeWithTraces(t *testing.T) {
	for _, file := range must(filepath.Glob(testdata + "/*.in.yaml")) {
		for _, filter := range []bool{false, true} {
			m := NewMemory(auth.Options{PlainHosts: true, GatewayFilter: filter})
			for _, p := range putManifests(m, []string{file}) {
				m.PutPolicy(p)
				m.Settle()
			}
			picture := m.Picture()
			for _, e := range picture.Exposures() {
				got, traced := e.Access(), tracedAccess(picture, e)
				// A row also counts the judge of what its route gets only in place of another.
				if traced < got && got > Anonymous || traced > got && len(e.Judges) < 2 && !e.Denied && got != PartlyOpen {
					t.Errorf("%s, filter %t: %s on %s has the access %d, and its weakest request %d", file, filter, e.Route, e.Host, got, traced)
				}
			}
		}
	}
}

func tracedAccess(picture *Picture, e Exposure) Access {
	weakest := Denied
	for _, m := range e.Route.Matches {
		for _, path := range []string{m.Path, strings.TrimSuffix(m.Path, "/") + "/health"} {
			for _, p := range picture.Trace(Request{"GET", SomeName(e.Host), path}, 0) {
				switch {
				case p.Route != e.Route || p.Gateway != e.Gateway || p.Denied != "":
				case len(p.Senders) == 0:
					weakest = Open
				case len(p.Judges) > 0:
					weakest = min(weakest, p.Judges[0].Access())
				}
			}
		}
	}
	return weakest
}
