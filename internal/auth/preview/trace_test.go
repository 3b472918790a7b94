package preview

import (
	"net/url"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// answer returns "open", "denied", or the judge's name, for "METHOD URL" and optionally a Host header.
func answer(p *Picture, request string) string {
	fields := strings.Fields(request)
	u := must(url.Parse(fields[1]))
	req := Request{Method: fields[0], Host: u.Host, ServerName: u.Hostname(), Path: u.EscapedPath(), Port: map[string]int32{"http": 80, "https": 443}[u.Scheme]}
	if len(fields) > 2 {
		req.Host = fields[2]
	}
	return strings.Join(lists.Map(p.Trace(req), func(passage Passage) string {
		switch {
		case passage.Denied != "":
			return "denied"
		case passage.Judge == nil:
			return "open"
		}
		return passage.Judge.ID()
	}), " ")
}

func TestOneRule(t *testing.T) {
	const (
		solver  = "rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t}}], backendRefs: [{name: s}]}]"
		foreign = "{kind: AuthorizationPolicy, metadata: {namespace: edge, name: own}, spec: {action: CUSTOM, provider: {name: authorino}}}"
		named   = "rules: [{name: main, matches: [{path: {value: /%}}]}]"
	)
	service := func(ports string) string {
		return manifest("Service", "edge/public-istio", "", "selector: {gateway.networking.k8s.io/gateway-name: public}, ports: ["+ports+"]")
	}
	sso := func(more string) string {
		return "authScheme: {authentication: {sso: {jwt: {issuerUrl: 'https://sso.test'" + more + "}}}"
	}
	for _, tc := range []struct {
		name  string
		world []string
		want  map[string]string
	}{
		{"a route's policy, else the Gateway's",
			[]string{floor(keys), route("a/v1", "x.test", prefix("/v1")), policy("a/v1", keys), route("b/rest", "x.test", ""), route("b/y", "y.test", "")},
			map[string]string{"GET http://x.test/v1": "a/v1", "GET http://x.test/": "edge/floor", "GET http://y.test/": "edge/floor", "GET http://z.test/": ""}},
		{"a route with no policy beside one",
			[]string{route("a/app", "x.test", prefix("/app")), policy("a/app", keys), route("b/api", "x.test", prefix("/app/api")), route("b/docs", "x.test", prefix("/docs"))},
			map[string]string{"GET http://x.test/app/api": "a/app", "GET http://x.test/docs": "open"}},
		{"a route with no policy beside two",
			[]string{route("a/app", "x.test", prefix("/app")), policy("a/app", keys), route("a/v1", "x.test", prefix("/v1")), policy("a/v1", keys), route("b/api", "x.test", prefix("/app/api"))},
			map[string]string{"GET http://x.test/app/api": "denied", "GET http://x.test/app": "a/app"}},
		{"a wildcard leaves other hosts alone, also one that its rules name",
			[]string{route("a/all", "'*.test'", ""), policy("a/all", "rules: [{}, {hosts: [blog.test]}], "+keys), route("b/blog", "blog.test", "")},
			map[string]string{"GET http://blog.test/": "open", "GET http://x.test/": "a/all", "GET http://x.test/ x.test:1": "a/all", "GET http://x.test/ x.test:abc": "a/all",
				"GET http://x.test/ x.test:1.y.test": "a/all"}},
		{"a server name that picks the wildcard's listener",
			[]string{gateway(listener("HTTPS", 443, "*.test"), strings.Replace(listener("HTTPS", 443, "www.test"), "l443", "www", 1)),
				strings.Replace(route("a/all", "", ""), "name: public", "name: public, sectionName: l443", 1), policy("a/all", keys), route("b/www", "www.test", "")},
			map[string]string{"GET https://www.test/": "open", "GET https://x.test/ www.test": "a/all"}},
		{"a more specific listener, which may lack its certificate",
			[]string{gateway(listener("HTTPS", 443, "*.test"), strings.Replace(listener("HTTPS", 443, "www.test"), "l443", "www", 1)),
				strings.Replace(route("a/www", "www.test", ""), "name: public", "name: public, sectionName: l443", 1)},
			map[string]string{"GET https://www.test/": "open"}},
		{"a wildcard keeps a name on the ports where no other route has it",
			[]string{route("a/all", "'*.test'", ""), policy("a/all", keys), strings.Replace(route("b/www", "www.test", ""), "name: public", "name: public, port: 80", 1)},
			map[string]string{"GET http://www.test/": "open", "GET https://www.test/": "a/all"}},
		{"Istio does not sort routes that come by different hostnames",
			[]string{gateway(listener("HTTP", 80, "a.sub.test")), floor(keys), route("a/x", "'*.test'", prefix("/docs")), annotatedRoute("a/y", public, "'*.sub.test'", "")},
			map[string]string{"GET http://a.sub.test/docs": "edge/floor open"}},
		{"either of two routes with one match may serve",
			[]string{floor(keys), route("a/x", "x.test", ""), annotatedRoute("a/y", public, "x.test", "")}, map[string]string{"GET http://x.test/": "edge/floor open"}},
		{"an overridden policy judges on none of its route's hosts",
			[]string{floor("overrides: {from: None}, rules: [{hosts: [x.test]}], " + keys), route("a/x", "x.test, y.test", ""), policy("a/x", keys),
				route("a/z", "z.test", ""), policy("a/z", keys)},
			map[string]string{"GET http://x.test/": "edge/floor", "GET http://y.test/": "edge/floor", "GET http://z.test/": "a/z"}},
		{"free routes",
			[]string{floor(keys), route("a/r", "r.test", redirect), annotatedRoute("a/p", public, "p.test", ""), route("a/s", "s.test", solver),
				route("a/wide", "w.test", strings.Replace(solver, "Exact", "PathPrefix", 1)), annotatedRoute("a/own", public, "o.test", ""), policy("a/own", keys)},
			map[string]string{"GET http://r.test/": "open", "GET http://p.test/": "open", "GET http://s.test/.well-known/acme-challenge/t": "open",
				"GET http://w.test/.well-known/acme-challenge/t": "edge/floor", "GET http://o.test/": "a/own"}},
		{"only the platform's are free where no anonymous override is allowed",
			[]string{floor("overrides: {anonymous: Refused}, " + keys), route("a/r", "r.test", redirect), route("edge/r", "e.test", redirect)},
			map[string]string{"GET http://r.test/": "edge/floor", "GET http://e.test/": "open"}},
		{"none is free beside someone else's check",
			[]string{foreign, floor(keys), route("edge/r", "e.test", redirect)}, map[string]string{"GET http://e.test/": "edge/floor"}},
		{"an invalid policy denies its route alone",
			[]string{route("a/v1", "x.test", prefix("/v1")), policy("a/v1", "rules: [{paths: [/v1/a]}], authScheme: {}"), route("b/v2", "x.test", prefix("/v2")), policy("b/v2", keys)},
			map[string]string{"GET http://x.test/v1/b": "denied", "GET http://x.test/v2": "b/v2"}},
		{"an anonymous policy opens only what it names",
			[]string{floor(keys), route("a/web", "x.test", ""), policy("a/web", "rules: [{paths: [/health]}], "+anonymous)},
			map[string]string{"GET http://x.test/health": "a/web", "GET http://x.test/admin": "denied"}},
		{"what an overridden policy names stays checked",
			[]string{floor("overrides: {from: None}, rules: [{paths: [/floor]}], " + keys), route("a/web", "x.test", ""), policy("a/web", "rules: [{paths: [/own]}], "+keys)},
			map[string]string{"GET http://x.test/own": "edge/floor", "GET http://x.test/floor": "edge/floor", "GET http://x.test/": "open"}},
		{"a Gateway's policy for one host",
			[]string{floor("overrides: {from: None}, rules: [{hosts: [x.test]}], " + keys), route("a/x", "x.test", ""), route("a/y", "y.test", ""), route("a/z", "z.test", ""), policy("a/z", keys)},
			map[string]string{"GET http://x.test/": "edge/floor", "GET http://y.test/": "open", "GET http://z.test/": "a/z"}},
		{"ports and methods",
			[]string{route("a/web", "x.test", ""), policy("a/web", "rules: [{ports: [443], notMethods: [OPTIONS]}], "+keys)},
			map[string]string{"GET https://x.test/": "a/web", "GET http://x.test/": "open", "OPTIONS https://x.test/": "open"}},
		{"a port that the Service leads to the number of another listener",
			[]string{service("{port: 443, targetPort: 80}"), route("a/web", "x.test", ""), policy("a/web", "rules: [{ports: [443]}], "+keys)},
			map[string]string{"GET https://x.test/": "a/web", "GET http://x.test/": "a/web"}},
		{"ports that the Service keeps apart",
			[]string{service("{port: 443, targetPort: 8443}, {port: 80, targetPort: 8080}"), route("a/web", "x.test", ""), policy("a/web", "rules: [{ports: [443]}], "+keys)},
			map[string]string{"GET https://x.test/": "a/web", "GET http://x.test/": "open"}},
		{"odd paths",
			[]string{route("a/web", "x.test", ""), policy("a/web", "rules: [{paths: ['/u/{*}/s', '*/health']}], "+keys)},
			map[string]string{"GET http://x.test/u/1/s": "a/web", "GET http://x.test/u/1*/s": "a/web", "GET http://x.test/u/1/t": "open", "GET http://x.test//a/health": "denied"}},
		{"one rule name under two policies",
			[]string{route("a/a", "x.test", strings.Replace(named, "%", "a", 1)), policy("a/a", anonymous), route("b/b", "x.test", strings.Replace(named, "%", "b", 1)), policy("b/b", keys)},
			map[string]string{"GET http://x.test/a": "denied", "GET http://x.test/b": "denied"}},
		{"only the platform's issuers",
			[]string{floor("overrides: {issuers: ['https://sso.test']}, " + keys),
				route("a/ok", "ok.test", ""), policy("a/ok", sso("}")), route("a/keys", "keys.test", ""), policy("a/keys", keys),
				route("a/other", "other.test", ""), policy("a/other", strings.Replace(sso("}"), "sso.test", "sso.test.example", 1)),
				route("a/jwks", "jwks.test", ""), policy("a/jwks", sso(", jwksUrl: 'https://own.test'}")),
				route("a/cache", "cache.test", ""), policy("a/cache", sso("}, cache: {key: {value: all}}")),
				route("a/both", "both.test", ""), policy("a/both", sso("}}, keys: {apiKey: {}")),
				route("a/when", "when.test", ""), policy("a/when", strings.Replace(sso("}"), "{authentication", "{when: [{predicate: a}], authentication", 1)),
				annotatedRoute("a/p", public, "p.test", "")},
			map[string]string{"GET http://ok.test/": "a/ok", "GET http://keys.test/": "edge/floor", "GET http://other.test/": "edge/floor", "GET http://jwks.test/": "edge/floor",
				"GET http://cache.test/": "edge/floor", "GET http://both.test/": "edge/floor", "GET http://when.test/": "edge/floor", "GET http://p.test/": "edge/floor"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := picture(append([]string{edge}, tc.world...)...)
			for request, want := range tc.want {
				if got := answer(p, request); got != want {
					t.Errorf("%s: got %q, want %q", request, got, want)
				}
			}
		})
	}
}

func TestATypoInTheTargetOpensNothing(t *testing.T) {
	for scheme, want := range map[string]string{keys: "a/web", anonymous: "denied"} {
		stray := manifest("AuthPolicy", "a/web", "", "targetRef: {kind: HTTPRoute, name: wbe}, rules: [{paths: [/new]}], "+scheme)
		stray = strings.TrimSuffix(stray, "}") + ", status: {lastGood: {targetRef: {kind: HTTPRoute, name: web}}}}"
		if got := answer(picture(edge, route("a/web", "x.test", ""), stray), "GET http://x.test/"); got != want {
			t.Errorf("with %s: got %q, want %q", scheme, got, want)
		}
	}
}

// The commands also describe the Gateways that have no policy, which the reconciler passes over.
func TestTheCommandsWantWhatTheReconcilerWants(t *testing.T) {
	office := strings.NewReplacer("name: \"public\"", "name: office", "name: public", "name: office")
	p := picture(edge, route("a/web", "x.test", ""), policy("a/web", keys), office.Replace(edge), office.Replace(route("b/web", "x.test", "")))
	reconciler := &Picture{Cluster: auth.Builder{Options: options}.Build(p.Objects)}
	if len(p.Gateways) != 2 || len(reconciler.Gateways) != 1 {
		t.Fatalf("got %d and %d Gateways, want 2 and 1", len(p.Gateways), len(reconciler.Gateways))
	}
	if others := p.Manifests(reconciler); len(others) > 0 {
		t.Errorf("only the commands want %s", others)
	}
}

func TestARouteThatSendsHasTheFilterForIt(t *testing.T) {
	for _, rules := range []string{"", "rules: [{hosts: [x.test]}], ", "rules: [{hosts: [blog.test]}], "} {
		p := picture(edge, route("a/all", "'*.test'", ""), policy("a/all", rules+keys), route("b/blog", "blog.test", ""))
		g := p.Gateways[0]
		sends, base := g.Hosts["*.test"].Setting.Lock.SendsTo != "", string(g.Base.Manifest())
		if !sends || !strings.Contains(base, "hostwarden.send") {
			t.Errorf("with %q: sends is %v, and the base filter is %s", rules, sends, base)
		}
	}
}
