package diff

import (
	"fmt"
	"math/rand/v2"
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
	out := Run(t.Context(), src, offlinetest.Files(t, before...).Files)
	if out.Errors != nil {
		t.Fatal(out.Errors)
	}
	return out
}

func TestChanges(t *testing.T) {
	admin, guarded := route("a", "admin", "x.test", "/admin", ""), policy("admin", "", jwt)
	conditional := func(path string) string {
		return policy("admin", "", "{sso: {jwt: {issuerUrl: 'https://sso.test'}}, all: {anonymous: {}, "+
			"when: [{selector: request.url_path, operator: eq, value: "+path+"}]}}")
	}
	all := func(documents ...string) []string { return documents }
	grant := func(namespace string) string {
		return offlinetest.GrantOf("domain: x.test, namespaces: [" + namespace + "]")
	}
	for name, c := range map[string]struct {
		base, before, after []string
		want                string
	}{
		"nothing":           {all(gateway), all(admin, guarded), all(admin, guarded), ""},
		"another scheme":    {all(gateway), all(admin, guarded), all(admin, policy("admin", "", anonymous)), "opens /admin jwt anonymous"},
		"other conditions":  {all(gateway), all(admin, conditional("/a")), all(admin, conditional("/b")), "opens /admin anonymous,jwt anonymous,jwt, on other conditions"},
		"narrower rules":    {all(gateway), all(admin, policy("admin", "{methods: [GET, PUT]}", jwt)), all(admin, policy("admin", "{methods: [GET]}", jwt)), "opens PUT /admin jwt open"},
		"an exception":      {all(gateway), all(admin, guarded), all(admin, policy("admin", "{notPaths: [/admin/health]}", jwt)), "opens /admin/health jwt open"},
		"wider rules":       {all(gateway), all(admin, policy("admin", "{methods: [GET]}", jwt)), all(admin, guarded), "changes jwt (partly-open) jwt"},
		"a misspelt target": {all(gateway), all(admin, guarded), all(admin, policy("admni", "", jwt)), "opens /admin jwt open"},
		"a policy that is deleted, and still in the snapshot": {all(gateway, admin, guarded), all(admin, guarded), all(admin), "opens /admin jwt open"},
		"a new route":        {all(gateway), nil, all(admin, guarded), "adds jwt"},
		"a new open route":   {all(gateway), nil, all(admin), "opens open, and not marked hostwarden.io/public"},
		"a new public route": {all(gateway), nil, all(route("a", "r", "x.test", "/", public)), "adds open"},
		"a wildcard takes over": {
			all(gateway, route("a", "r", "*.test", "/", public)), all(admin, guarded), nil, "opens /admin jwt open; removes jwt",
		},
		"a move":                 {all(gateway), all(route("a", "r", "x.test", "/", public)), all(route("b", "r", "x.test", "/", public)), "moves a b; adds open; removes open"},
		"a grant":                {all(gateway, admin, guarded), all(grant("a")), all(grant("b")), "strands"},
		"with no Gateway":        {nil, all(admin, guarded), all(admin, policy("admin", "", anonymous)), "opens jwt (unknown) anonymous (unknown)"},
		"rules, with no Gateway": {nil, all(admin, guarded), all(admin, policy("admin", "{methods: [GET]}", jwt)), "opens jwt (unknown) jwt (unknown), by other rules"},
	} {
		t.Run(name, func(t *testing.T) {
			out := compared(t, c.base, c.before, c.after)
			var got []string
			for _, change := range out.Changes {
				if change.Kind == report.Strands {
					got = []string{"strands"}
					break
				}
				got = append(got, strings.Join(strings.Fields(fmt.Sprintln(change.Kind, change.Request, change.Before, change.After)), " "))
			}
			fails := strings.HasPrefix(c.want, "opens") || strings.HasPrefix(c.want, "moves") || c.want == "strands"
			if diff := cmp.Diff(c.want, strings.Join(got, "; ")); diff != "" || fails != (out.Status() == report.Faulty) {
				t.Errorf("%s: %s", out.Status(), diff)
			}
		})
	}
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
	checked := func(documents []string) map[preview.Request]bool {
		picture, all := offlinetest.Files(t, documents...).Picture(&report.Header{}, nil).Auth.Picture(), map[preview.Request]bool{}
		for _, host := range []string{"x.test", "y.test", "z.test"} {
			for _, method := range []string{"GET", "PUT", "POST"} {
				for _, path := range paths {
					req := preview.Request{Method: method, Host: host, Path: path}
					if served := lists.Where(picture.Trace(req, 80), func(p preview.Passage) bool { return p.Route != nil }); served != nil {
						all[req] = lists.All(served, func(p preview.Passage) bool {
							return p.Denied != "" || len(p.Senders) > 0 && (len(p.Judges) == 0 || p.Judges[0].Access() == preview.Checked)
						})
					}
				}
			}
		}
		return all
	}
	losses := 0
	for i := range 60 {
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
