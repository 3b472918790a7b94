package preview

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// review judges the last of some manifests, which replaces an earlier one of its name.
func review(manifests ...string) string {
	all := documents(append([]string{edge}, manifests...)...)
	before, after := pictureOf(all[:len(all)-1]), pictureOf(all)
	last := must(index.Decode[metav1.PartialObjectMetadata](all[len(all)-1]))
	if last.Kind != "AuthPolicy" {
		return after.AdmitRouting(routing.Ref{Kind: last.Kind, Namespace: last.Namespace, Name: last.Name}, before.Cluster)
	}
	a := after.AdmitPolicy(nameOf(last.Namespace+"/"+last.Name), before.Cluster)
	if a.Refusal != nil {
		return a.Refusal.Message
	}
	return strings.Join(lists.Map(a.Warnings, func(warning string) string { return "warning: " + warning }), "\n")
}

func TestAdmission(t *testing.T) {
	web, main := route("a/web", "x.test", ""), "rules: [{name: main}]"
	expression := func(text string) string {
		return "rules: [{}, {matches: [{path: {type: RegularExpression, value: '" + text + "'}}]}]"
	}
	second := func(metadata string) string {
		return manifest("AuthPolicy", "a/second", metadata, "targetRef: {kind: HTTPRoute, name: web}, "+keys)
	}
	contour := strings.Replace(edge, "istio", "contour", 1)
	for _, tc := range []struct {
		name  string
		world []string
		// want begins the refusal or the warnings, and is empty for none.
		want string
	}{
		{"a policy", []string{web, policy("a/web", keys)}, ""},
		{"a host that another policy has", []string{web, policy("a/web", keys), route("b/web", "x.test", ""), policy("b/web", keys)}, ""},
		{"a missing target", []string{policy("a/web", keys)}, "warning: spec.targetRef: HTTPRoute a/web does not exist"},
		{"a host that is not served", []string{web, policy("a/web", "rules: [{hosts: [y.test]}], "+keys)}, `spec.rules[0].hosts[0]: "y.test" is not served`},
		{"a port that is not served", []string{web, policy("a/web", "rules: [{ports: [81]}], "+keys)}, "spec.rules[0].ports[0]: HTTPRoute a/web is not served on port 81"},
		{"an edit beside a void rule", []string{web, policy("a/web", "rules: [{hosts: [y.test]}], "+anonymous), policy("a/web", "rules: [{hosts: [y.test]}], "+keys)},
			`warning: spec.rules[0].hosts[0]: "y.test" is not served`},
		{"a second policy", []string{web, policy("a/web", keys), second("")}, "spec.targetRef: HTTPRoute web is already the target of AuthPolicy a/web"},
		{"a rename", []string{web, policy("a/web", keys), second("annotations: {hostwarden.io/handover: web}")}, "warning: AuthPolicy a/web judges the target until"},
		{"an override", []string{floor("overrides: {from: Same}, " + keys), web, policy("a/web", keys)}, "spec.targetRef: AuthPolicy edge/floor guards"},
		{"a tighter floor", []string{web, policy("a/web", keys), floor("overrides: {from: None}, " + keys)}, "warning: these policies will lose hosts to this one: a/web"},
		{"an anonymous path", []string{floor(keys), web, policy("a/web", "rules: [{paths: [/health]}], "+anonymous)}, "spec.rules: the scheme needs no credential"},
		{"any host", []string{gateway(listener("HTTP", 80, "")), floor(keys)}, "spec.targetRef: Gateway edge/public serves any host"},
		{"any host by a team's listener", []string{listenerSet("a/l", listener("HTTP", 81, "")), floor(keys)}, ""},
		{"a team's TLS listener", []string{listenerSet("a/l", listener("TLS", 9443, "x.test")), floor(keys)}, "warning: Authorino will deny every connection"},
		{"preflights", []string{route("a/web", "x.test", "rules: [{filters: [{type: CORS}]}]"), policy("a/web", keys)}, "warning: HTTPRoute a/web has a CORS filter"},
		{"a policy that brings a clash", []string{route("a/web", "x.test", main), route("b/web", "x.test", main), policy("a/web", keys)},
			`spec.targetRef: in HTTPRoute a/web, spec.rules[0].name: HTTPRoute b/web has a rule named "main"`},

		{"an expression", []string{route("a/web", "x.test", expression("/v[0-9]+"))}, ""},
		{"a look-ahead", []string{route("a/web", "x.test", expression("/(?!x)"))}, "spec.rules[1].matches[0].path: is no regular expression that Envoy takes"},
		{"a look-ahead before its Gateway", []string{strings.Replace(route("a/web", "", expression("/(?!x)")), "public", "later", 1)}, "spec.rules[1].matches[0].path"},
		{"a look-ahead on another class", []string{contour, route("a/web", "x.test", expression("/(?!x)"))}, ""},
		{"an edit beside a look-ahead", []string{route("a/web", "x.test", expression("/(?!x)")), route("a/web", "y.test", expression("/(?!x)"))}, ""},
		{"a default name", []string{route("a/web", "x.test", "rules: [{name: b.admin.0}]")}, `spec.rules[0].name: "b.admin.0" has the form`},
		{"one name with no policy", []string{route("a/web", "x.test", main), route("b/web", "x.test", main)}, ""},
		{"one name under one policy", []string{floor(keys), route("a/web", "x.test", main), route("b/web", "x.test", main)}, ""},
		{"one name on two hosts", []string{route("a/web", "x.test", main), policy("a/web", keys), route("b/web", "y.test", main)}, ""},
		{"another judge's name", []string{route("a/web", "x.test", main), policy("a/web", keys), route("b/web", "x.test", main)},
			`spec.rules[0].name: HTTPRoute a/web has a rule named "main" on host "x.test"`},
		{"a listener of its own", []string{listenerSet("a/l", listener("HTTPS", 443, "x.test"))}, ""},
		{"the Gateway's listener", []string{listenerSet("a/l", listener("HTTP", 80, "*.test"))}, `spec.listeners: "l80" repeats the port 80`},
		{"its own HTTP listener twice", []string{listenerSet("a/l", listener("HTTP", 81, "x.test")), listenerSet("a/m", listener("HTTP", 81, "x.test"))}, ""},
		{"its own HTTPS listener twice", []string{listenerSet("a/l", listener("HTTPS", 443, "x.test")), listenerSet("a/m", listener("HTTPS", 443, "x.test"))}, "spec.listeners"},
	} {
		if got := review(tc.world...); !strings.HasPrefix(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestWhatIsStoredAllTheSameIsNamed(t *testing.T) {
	for _, tc := range []struct{ stored, reason, names string }{
		{route("b/typo", "y.test", "rules: [{matches: [{headers: [{type: RegularExpression, name: h, value: '('}]}]}]"), index.ReasonGatewayFrozen, "HTTPRoute b/typo"},
		{listenerSet("b/l", listener("HTTPS", 443, "*.test")), index.ReasonGatewayFrozen, "ListenerSet b/l"},
		{route("b/web", "x.test", "rules: [{name: a.web.0}]"), index.ReasonFilterNotReady, "HTTPRoute b/web"},
		{route("a/web", "y.test", ""), index.ReasonRuleVoid, `"x.test"`},
	} {
		p := picture(edge, route("a/web", "x.test", ""), policy("a/web", "rules: [{hosts: [x.test]}], "+keys), tc.stored).Policies[nameOf("a/web")]
		if got := p.Unenforced(nil); p.Problem != nil || got == nil || got.Reason != tc.reason || !strings.Contains(got.Message, tc.names) {
			t.Errorf("with %s: got %v and %v, want %s for %s", tc.stored, p.Problem, got, tc.reason, tc.names)
		}
	}
}

func TestANamespacePastItsRoomHasOnlyItsOwnHostsDenied(t *testing.T) {
	large := strings.TrimSuffix(keys, "}") + ", response: {unauthorized: {message: {value: " + strings.Repeat("x", 200<<10) + "}}}}"
	const admitted, fit = auth.RoomBytes / (200 << 10), auth.ServedBytes / (200 << 10)
	world := []string{route("b/web", "shared.test", prefix("/b")), policy("b/web", keys)}
	for i := range fit + 1 {
		id := fmt.Sprint("a/r", i)
		world = append(world, route(id, fmt.Sprintf("r%d.test, shared.test", i), prefix("/"+id)), policy(id, large))
	}
	for policies, want := range map[int]string{admitted: "", admitted + 1: "it has room for 2048", fit + 1: "would come to more than 2048 KiB"} {
		if got := review(world[:2+2*policies]...); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("policy number %d got %q, want %q", policies, got, want)
		}
	}
	if got := review(append(world, route("a/open", "open.test", ""))...); got != "" {
		t.Errorf("a route for which nothing is generated got %q", got)
	}
	p := picture(append(world, edge, route("c/web", "c.test", ""))...)
	for request, want := range map[string]string{
		fmt.Sprintf("GET http://r%d.test/a/r%[1]d", fit-1): fmt.Sprint("a/r", fit-1), fmt.Sprintf("GET http://r%d.test/a/r%[1]d", fit): "denied",
		fmt.Sprint("GET http://shared.test/a/r", fit): "denied", "GET http://shared.test/b": "b/web", "GET http://c.test/": "open",
	} {
		if got := answer(p, request); got != want {
			t.Errorf("%s: got %q, want %q", request, got, want)
		}
	}
}

func TestRulesFarPastTheRoomOpenNothing(t *testing.T) {
	rules := "rules: [" + strings.Repeat("{paths: [/"+strings.Repeat("x", 1000)+"]}, ", 128) + "], "
	world := []string{edge, route("b/web", "b.test", ""), policy("b/web", keys)}
	const count = 20
	for i := range count {
		id := fmt.Sprint("a/r", i)
		world = append(world, route(id, fmt.Sprintf("r%d.test", i), ""), policy(id, rules+anonymous))
	}
	p := picture(world...)
	last := p.Policies[nameOf(fmt.Sprint("a/r", count-1))]
	if last.Problem == nil || last.Problem.Reason != index.ReasonTooLarge || last.HasObjects() {
		t.Errorf("the last policy got %v", last.Problem)
	}
	for host, want := range map[string]string{"r0": "open", last.Name: "denied", "b": "b/web"} {
		if got := answer(p, "GET http://"+host+".test/"); got != want {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}

func TestNoListenerSetMakesTheGatewaysPolicyTooLarge(t *testing.T) {
	world := []string{edge, floor("rules: [" + strings.Repeat("{methods: [GET]}, ", 128) + "], " + keys)}
	for set := range 8 {
		var listeners []string
		for i := range 64 {
			listeners = append(listeners, listener("HTTP", 80, fmt.Sprintf("h%d-%d.%s.example", set, i, strings.Repeat("x", 60))))
		}
		world = append(world, listenerSet(fmt.Sprint("a/l", set), listeners...))
	}
	p := picture(world...).Policies[nameOf("edge/floor")]
	if p.Problem != nil || !p.Scopes[0].Checked[0].Hosts.Has(index.AnyHost) || len(p.Hosts) != 1 {
		t.Errorf("got %v, and a check for %d hosts", p.Problem, len(p.Scopes[0].Checked[0].Hosts))
	}
}

// TestOneMorePolicyRewritesNoOthers is why a policy costs the same among many as among few.
func TestOneMorePolicyRewritesNoOthers(t *testing.T) {
	for _, host := range []string{"hN.test", "shared.test"} {
		world := []string{edge, floor(keys)}
		add := func(i int) {
			id := fmt.Sprint("a/r", i)
			world = append(world, route(id, strings.Replace(host, "N", fmt.Sprint(i), 1), prefix("/"+id)), policy(id, keys))
		}
		for i := range 20 {
			add(i)
		}
		before := picture(world...)
		add(20)
		kinds := lists.Map(picture(world...).Manifests(before), func(raw json.RawMessage) generated.Kind { return must(index.Decode[generated.Object](raw)).ID().Kind })
		if !slices.Equal(kinds, []generated.Kind{generated.Config, generated.Check, generated.Filter}) {
			t.Errorf("on %s it writes %s", host, kinds)
		}
	}
}

func TestTheEstimatedSizeIsNearTheRealOne(t *testing.T) {
	rules := "rules: [{hosts: [x.test], methods: [GET, PUT], paths: [/a, '/b/*', '/c/{*}/d'], notPaths: [/b/e]}, {ports: [443]}], "
	p := picture(edge, route("a/x", "x.test", "rules: [{}, {}, {}]"), policy("a/x", rules+keys), route("b/x", "x.test", ""))
	actual := 0
	for _, w := range p.Wanted() {
		if w.Owner.Namespace == "a" {
			actual += len(w.Manifest())
		}
	}
	if used := p.Used["a"]; 2*used < actual || used > 2*actual {
		t.Errorf("the estimate is %d bytes, and the objects have %d", used, actual)
	}
}
