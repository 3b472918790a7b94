package diff

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func route(namespace, name, host, prefix, annotations string) string {
	return fmt.Sprintf("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: %s, annotations: {%s}}, "+
		"spec: {parentRefs: [{namespace: edge, name: edge}], hostnames: [%q], rules: [{matches: [{path: {value: %s}}], "+
		"backendRefs: [{name: app, port: 80}]}]}}", namespace, name, annotations, host, prefix)
}

const (
	gateway = "{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: edge, name: edge}, spec: {gatewayClassName: istio, " +
		"listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]}}"
	jwt       = "{sso: {jwt: {issuerUrl: 'https://sso.test'}}}"
	anonymous = "{all: {anonymous: {}}}"
	public    = "hostwarden.io/public: on purpose"
)

func policy(target, rules, authentication string) string {
	return fmt.Sprintf("{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {namespace: a, name: p-%s}, "+
		"spec: {targetRef: {kind: HTTPRoute, name: %[1]s}, rules: [%s], authScheme: {authentication: %s}}}", target, rules, authentication)
}

func compared(t testing.TB, base, before, after []string) *report.Diff {
	t.Helper()
	src := offlinetest.Files(t, after...)
	if base != nil {
		src = offlinetest.Over(t, src, base...)
	}
	src.Earlier = offlinetest.Files(t, before...).Files
	out := Run(src.Load(t.Context()))
	if out.Errors != nil {
		t.Fatal(out.Errors)
	}
	return out
}

func edit(document string, pairs ...string) string {
	return strings.NewReplacer(pairs...).Replace(document)
}

func all(documents ...string) []string { return documents }

type change struct {
	base, before, after []string
	// want has the kind and the fields of each change.
	want string
}

func testChanges(t *testing.T, cases map[string]change) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			out := compared(t, c.base, c.before, c.after)
			got := lists.Map(out.Changes, func(c report.Change) string { return strings.Join(append(all(string(c.Kind)), c.Fields...), " ") })
			var text strings.Builder
			if err := report.Write(out, report.Format{Output: report.JSON}, &text, &text); err != nil || strings.Contains(text.String(), "hunter2") {
				t.Errorf("error %v, or a secret in %s", err, &text)
			}
			fails := regexp.MustCompile(`^(opens|moves|strands|review)`).MatchString(c.want)
			if diff := cmp.Diff(c.want, strings.Join(got, "; ")); diff != "" || fails != (out.Status() == report.Faulty) {
				t.Errorf("%s: %s", out.Status(), diff)
			}
		})
	}
}

func TestChangesOfRoutesAndPolicies(t *testing.T) {
	admin, guarded, edge := route("a", "admin", "x.test", "/admin", ""), policy("admin", "", jwt), all(gateway)
	with := func(rules, authentication string) []string { return all(admin, policy("admin", rules, authentication)) }
	conditional := func(path string) []string {
		return with("", "{sso: {jwt: {issuerUrl: 'https://sso.test'}}, all: {anonymous: {}, when: [{selector: request.url_path, operator: eq, value: "+path+"}]}}")
	}
	hook := route("a", "hook", "x.test", "/hook", public)
	elsewhere := edit(route("a", "r", "y.test", "/", public), "name: app", "name: other")
	rewrite := "filters: [{type: URLRewrite, urlRewrite: {path: {replacePrefixMatch: /hunter2}}}], backendRefs"
	floor := edit(policy("edge", "", jwt), "namespace: a", "namespace: edge", "HTTPRoute", "Gateway", "rules: []", "overrides: {from: None}")
	testChanges(t, map[string]change{
		"nothing":            {edge, with("", jwt), with("", jwt), ""},
		"anonymous":          {edge, with("", jwt), with("", anonymous), "opens"},
		"a first credential": {edge, with("", anonymous), with("", jwt), "changes"},
		"another issuer":     {edge, with("", jwt), with("", edit(jwt, "sso.test", "hunter2.test")), "review spec.authScheme.authentication.sso.jwt.issuerUrl"},
		"other conditions":   {edge, conditional("/a"), conditional("/hunter2"), "review spec.authScheme.authentication.all.when[0].value"},
		"no authorization":   {edge, with("", jwt+", authorization: {admins: {opa: {rego: hunter2}}}"), with("", jwt), "review spec.authScheme.authorization"},
		"a response header":  {edge, with("", jwt), with("", jwt+", response: {success: {headers: {a: {plain: {value: b}}}}}"), ""},
		"narrower rules":     {edge, with("{methods: [GET, PUT]}", jwt), with("{methods: [GET]}", jwt), "review spec.rules[0].methods[1]"},
		"an exception":       {edge, with("", jwt), with("{notPaths: [/admin/health]}", jwt), "opens"},
		"no more rules":      {edge, with("{methods: [GET]}", jwt), with("", jwt), "changes"},
		"a misspelt target":  {edge, with("", jwt), all(admin, edit(guarded, "name: admin}", "name: admni}")), "opens; review spec.targetRef.name"},
		"a policy that is deleted, and still in the snapshot": {all(gateway, admin, guarded), with("", jwt), all(admin), "opens"},
		"a policy whose route is elsewhere":                   {nil, all(guarded), nil, "review"},
		"a rename":                                            {edge, with("", jwt), all(edit(admin, "name: admin", "name: b"), policy("b", "", jwt)), "adds; removes"},
		"a new backend":                                       {edge, with("", jwt), all(edit(admin, "name: app", "name: v2"), guarded), "changes"},
		"a timeout":                                           {edge, with("", jwt), all(edit(admin, "backendRefs", "timeouts: {request: 5s}, backendRefs"), guarded), ""},
		"a new route":                                         {edge, nil, with("", jwt), "adds"},
		"a new open route":                                    {edge, nil, all(admin), "opens"},
		"a new public route":                                  {edge, nil, all(hook), "adds"},
		"an open route is widened":                            {edge, all(admin), all(edit(admin, "/admin", "/")), "opens"},
		"an open route is narrowed":                           {edge, all(admin), all(edit(admin, "/admin", "/admin/x")), "changes"},
		"a public route is widened":                           {edge, all(hook), all(edit(hook, "/hook", "/")), "review"},
		"a header is no longer asked for":                     {edge, all(edit(hook, "{path:", "{headers: [{name: a, value: hunter2}], path:")), all(hook), "review"},
		"a rewrite":                                           {edge, all(hook), all(edit(hook, "backendRefs", rewrite)), "review spec.rules[].filters[0]"},
		"another listener":                                    {edge, all(edit(hook, "name: edge}", "name: edge, sectionName: http}")), all(hook), "review spec.parentRefs"},
		"a path is taken out":                                 {all(gateway, admin, guarded), nil, all(edit(elsewhere, "y.test", "x.test", "value: /", "value: /admin/x")), "opens"},
		"a wildcard takes over":                               {all(gateway, route("a", "r", "*.test", "/", public)), with("", jwt), nil, "opens; removes"},
		"a guarded Service is opened":                         {all(gateway, admin, guarded), all(elsewhere), all(edit(elsewhere, "name: other", "name: app")), "opens"},
		"a guarded Service gets another guard": {
			all(gateway, admin, guarded), nil, all(route("a", "r", "y.test", "/", ""), policy("r", "", edit(jwt, "sso.test", "b.test"))), "review",
		},
		"a guarded Service gets the same guard": {all(gateway, admin, guarded), nil, all(route("a", "r", "y.test", "/", ""), policy("r", "", jwt)), "adds"},
		"a move":                                {edge, all(hook), all(edit(hook, "namespace: a", "namespace: b")), "moves; review metadata.namespace; removes"},
		"with no Gateway":                       {nil, with("", jwt), with("", anonymous), "opens"},
		"rules, with no Gateway":                {nil, with("", jwt), with("{methods: [GET]}", jwt), "review"},
		"a new route, with no Gateway":          {nil, nil, all(admin), "review"},
		"overrides":                             {all(gateway, admin), all(floor), all(edit(floor, "None", "All")), "review spec.overrides.from"},
		"a Gateway's policy goes":               {edge, all(floor), nil, "review"},
		"one environment becomes like another":  {edge, all(admin, guarded, policy("admin", "", anonymous)), all(admin, policy("admin", "", anonymous), policy("admin", "", anonymous)), "opens"},
	})
}

func TestChangesOfOtherKinds(t *testing.T) {
	const login = "nginx.ingress.kubernetes.io/auth-url: 'https://hunter2.test'"
	ingress := func(annotations string) string {
		return "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i, annotations: {" + annotations + "}}, spec: {ingressClassName: " +
			"internal, tls: [{hosts: [x.test]}], rules: [{host: x.test, http: {paths: [{path: /, pathType: Prefix}]}}]}}"
	}
	grant := func(namespaces string) string {
		return offlinetest.GrantOf("domain: x.test, namespaces: [" + namespaces + "]")
	}
	hook := route("a", "hook", "x.test", "/hook", public)
	same := edit(gateway, "All", "Same")
	selecting := edit(gateway, "from: All", "from: Selector, selector: {matchLabels: {edge: x}}")
	const ours = "name: g, labels: {app.kubernetes.io/managed-by: hostwarden}"
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: x}}}"
	const release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}, spec: {values: {password: a}}}"
	const traefik = "{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: r}, spec: {routes: [{middlewares: [{name: sso}]}]}}"
	part := offlinetest.Object("HTTPProxy a/part", "routes: [{}]")
	shielded := func(rules string) []string {
		return all(offlinetest.Object("VirtualService a/v", "hosts: [x.test], gateways: [edge], http: ["+rules+"]"))
	}
	const shield, rest = "{match: [{uri: {prefix: /admin}}], directResponse: {status: 403}}", "{route: [{destination: {host: app}}]}"
	testChanges(t, map[string]change{
		"a new open Ingress":      {nil, nil, all(ingress("")), "opens"},
		"a new login":             {nil, all(ingress("")), all(ingress(login)), "changes"},
		"a dropped login":         {nil, all(ingress(login)), all(ingress("")), "opens"},
		"another login":           {nil, all(ingress(login)), all(ingress(edit(login, ".test", ".example"))), "review metadata.annotations.nginx.ingress.kubernetes.io/auth-url"},
		"a list of addresses":     {nil, all(ingress("nginx.ingress.kubernetes.io/whitelist-source-range: x")), all(ingress("")), "review metadata.annotations.nginx.ingress.kubernetes.io/whitelist-source-range"},
		"a path is taken out":     {all(ingress(login)), nil, all(edit(ingress(public), "name: i,", "name: j,", "path: /,", "path: /x,")), "opens"},
		"tuning":                  {nil, all(ingress("")), all(ingress("nginx.ingress.kubernetes.io/proxy-body-size: 1m, note: x")), ""},
		"another class":           {nil, all(ingress("")), all(edit(ingress(""), "internal", "public")), "review"},
		"no more TLS":             {nil, all(ingress("")), all(edit(ingress(""), "tls: [{hosts: [x.test]}],", "")), "review spec.tls"},
		"a wider grant":           {nil, all(grant("a")), all(grant("b, a")), "review spec.namespaces[b]"},
		"a narrower grant":        {nil, all(grant("b, a")), all(grant("a")), "changes spec.namespaces[b]"},
		"our label hides nothing": {nil, all(edit(grant("a"), "name: g", ours)), all(edit(grant("a, b"), "name: g", ours)), "review spec.namespaces[b]"},
		"a deleted grant":         {nil, all(grant("a")), nil, "review"},
		"a renamed grant":         {nil, all(grant("a, b")), all(edit(grant("b, a"), "name: g", "name: h")), ""},
		"a first grant":           {all(gateway), nil, all(grant("a")), "adds"},
		"a second grant":          {all(grant("a")), nil, all(edit(grant("b"), "name: g", "name: h")), "review"},
		"a grant that strands":    {all(gateway, hook), all(grant("a, b")), all(grant("b")), "strands; changes spec.namespaces[a]"},
		"a listener admits more":  {nil, all(same), all(gateway), "review spec.listeners[http].allowedRoutes"},
		"a listener loses TLS":    {nil, all(edit(gateway, "HTTP", "HTTPS")), all(gateway), "review spec.listeners[http].protocol"},
		"a listener goes":         {nil, all(edit(gateway, "listeners: [", "listeners: [{name: b, protocol: HTTP, port: 81}, ")), all(gateway), "changes spec.listeners[b]"},
		"a default is spelt out":  {nil, all(edit(same, ", allowedRoutes: {namespaces: {from: Same}}", "")), all(same), ""},
		"a selected label":        {all(selecting), all(namespace), all(edit(namespace, "team", "edge")), "review metadata.labels.edge"},
		"another label":           {all(selecting), all(namespace), all(edit(namespace, "team", "cost")), ""},
		"a release":               {nil, all(release), all(edit(release, "password: a", "password: hunter2")), "changes spec.values.password"},
		"Traefik's kind":          {nil, all(traefik), all(edit(traefik, "{name: sso}", "")), "review spec.routes[0]"},
		"a proxy with no root":    {nil, all(part), all(edit(part, "[{}]", "[{authPolicy: {disabled: true}}]")), "review spec.routes[0].authPolicy"},
		"a shield goes":           {nil, shielded(shield + "," + rest), shielded(rest), "review"},
		"a shield comes too late": {nil, shielded(shield + "," + rest), shielded(rest + "," + shield), "review"},
	})
}

func TestABrokenObjectHidesNoFinding(t *testing.T) {
	admin, broken := route("a", "admin", "x.test", "/", ""), route("a", "other", "y.test", "/", "shown: true")
	src := offlinetest.Files(t, gateway, broken, admin)
	src.Earlier = offlinetest.Files(t, gateway, broken, admin, policy("admin", "", jwt)).Files
	if out := Run(src.Load(t.Context())); out.Status() != report.Incomplete || len(out.Changes) != 1 || out.Changes[0].Kind != report.Opens {
		t.Errorf("got %+v", out)
	}
}

func TestAHostThatIsNotTouchedIsNotLookedInto(t *testing.T) {
	base := all(gateway)
	for i := range 2500 { // more pairs than maxSteps
		base = append(base, route("b", fmt.Sprint("r", i), "y.test", fmt.Sprint("/p", i), ""))
	}
	testChanges(t, map[string]change{"beside it": {base, nil, all(route("a", "r", "x.test", "/", public)), "adds"}})
}

// Every route is marked public, so that only a request that loses its check can fail the diff.
func TestDiffFailsWheneverARequestLosesItsCheck(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	pattern := func() string {
		return pick("/a", "/a/*", "/a/b*", "'/{*}/b'", "'/a/{*}/c'", "'/b/{**}'", "'*c'", "'*/b'", "/b/a")
	}
	object := func(i int) string {
		name := fmt.Sprint("r", i/2)
		if i%2 == 0 {
			return route("a", name, pick("x.test", "x.test", "y.test", "*.test"), pick("/", "/", "/a", "/a/b", "/b"), public)
		}
		rule := pick("", "{paths: ["+pattern()+"]}", "{notPaths: ["+pattern()+"]}", "{methods: [GET]}",
			"{paths: ["+pattern()+"], notPaths: ["+pattern()+"]}", "{paths: ["+pattern()+"], methods: [PUT]}")
		return pick("", policy(name, rule, jwt), policy(name, rule, jwt), policy(name, rule, jwt), policy(name, "", anonymous))
	}
	paths := []string{"/"}
	for _, first := range []string{"/a", "/b", "/c"} {
		paths = append(paths, first)
		for _, second := range []string{"/", "/a", "/b", "/bc", "/z"} {
			paths = append(paths, first+second, first+second+"/b", first+second+"/c", first+second+"/z/c")
		}
	}
	// checked has, for each request that is served, whether it needs a credential.
	checked := func(documents []string) map[string]bool {
		picture, all := offlinetest.Files(t, documents...).Load(t.Context()).World(&report.Header{}).Auth.Picture(), map[string]bool{}
		for _, host := range []string{"x.test", "y.test", "z.test"} {
			for _, method := range []string{"GET", "PUT", "POST"} {
				for _, path := range paths {
					if served := picture.Trace(preview.Request{Method: method, Host: host, Port: 80, Path: path}); served != nil {
						all[method+" "+host+path] = lists.All(served, func(p preview.Passage) bool {
							return p.Denied != "" || p.Judge != nil && preview.AccessOf(p.Judge) == preview.Checked
						})
					}
				}
			}
		}
		return all
	}
	losses := 0
	for i := range 150 {
		before := []string{object(0), object(1), object(2), object(3), gateway}
		after, edited := slices.Clone(before), random.IntN(4)
		after[edited] = object(edited)
		if i%10 == 0 && len(compared(t, nil, before, before).Changes) > 0 {
			t.Fatalf("%q differs from itself", before)
		}
		had, out := checked(before), compared(t, nil, before, after)
		for req, has := range checked(after) {
			if had[req] && !has {
				losses++
				if out.Status() != report.Faulty {
					t.Fatalf("%v loses its check from\n%s\nto\n%s", req, strings.Join(before, "\n"), after[edited])
				}
				break
			}
		}
	}
	if losses < 8 {
		t.Errorf("only %d changes opened anything", losses)
	}
}

func BenchmarkDiff(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint("routes=", n), func(b *testing.B) {
			before := []string{gateway}
			for i := range n {
				name := fmt.Sprint("r", i)
				before = append(before, route("a", name, name+".test", "/v1", ""), policy(name, "{notPaths: [/v1/health]}", jwt))
			}
			for b.Loop() {
				if out := compared(b, nil, before, before[:len(before)-1]); len(out.Changes) != 1 {
					b.Fatal(out.Changes)
				}
			}
		})
	}
}
