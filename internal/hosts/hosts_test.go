package hosts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hostwarden/hostwarden/index"
)

// testCluster lets every namespace but "out" split the host "shared", and keeps "closed.test" from all.
type testCluster map[Parent]*index.Gateway

func (testCluster) Grant(host, namespace string) (allowed, shared bool) {
	return host != "closed.test", host == "shared" && namespace != "out"
}
func (c testCluster) Listeners(parent Parent) *index.Gateway { return c[parent] }
func (testCluster) Namespace(name string) (*index.Namespace, bool) {
	return index.BareNamespace(name), true
}
func (testCluster) Enforced(string) bool { return true }
func (testCluster) Index() Index         { return indexOf(nil) }

const open = "allowedRoutes: {namespaces: {from: All}}"

var testParents = map[Parent]string{
	"Gateway g/edge": `allowedListeners: {namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: team}}}}, listeners: [
		{name: a, port: 80, protocol: HTTP, hostname: a.test, ` + open + `}, {name: wide, port: 80, protocol: HTTP, hostname: "*.test", ` + open + `},
		{name: b, port: 443, protocol: HTTPS, hostname: b.other, ` + open + `}, {name: own, port: 80, protocol: HTTP, hostname: own.test},
		{name: tls, port: 8443, protocol: TLS, hostname: tls.test, ` + open + `}, {name: any, port: 80, protocol: HTTP, ` + open + `},
		{name: closed, port: 80, protocol: HTTP, hostname: closed.test, ` + open + `}]`,
	"Gateway g/contour":    `listeners: [{name: c, port: 80, protocol: HTTP, hostname: c.test, ` + open + `}]`,
	"ListenerSet team/set": `parentRef: {name: edge, namespace: g}, listeners: [{name: s, port: 80, protocol: HTTP, hostname: set.test}]`,
	"ListenerSet out/set":  `parentRef: {name: edge, namespace: g}, listeners: [{name: s, port: 80, protocol: HTTP, hostname: set.test}]`,
}

func manifest(t *testing.T, namespace, annotations, spec string) []byte {
	t.Helper()
	text := fmt.Sprintf("metadata: {namespace: %q, name: my.app, annotations: {%s}}\nspec: {%s}", namespace, annotations, spec)
	data, err := yaml.ToJSON([]byte(strings.ReplaceAll(text, "\t", " ")))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func testRules(t *testing.T) Rules {
	parents := testCluster{}
	for parent, spec := range testParents {
		_, namespace, _ := parent.Split()
		g, err := index.Decode[index.Gateway](manifest(t, namespace, "", spec))
		if err != nil {
			t.Fatal(err)
		}
		parents[parent] = g
	}
	return Rules{
		Classes: mustClasses(t, "a+b,c", ""), Gateways: map[string]string{"g/contour": "b"},
		Platform: []string{"platform"}, RouteDomains: []string{"apps.test"}, Cluster: parents,
	}
}

func decode(t *testing.T, rules Rules, kind Kind, namespace, annotations, spec string) *Object {
	t.Helper()
	o, err := rules.Decode(kind, manifest(t, namespace, annotations, spec))
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// object reads "Kind namespace/name host [handover]", in the class a or on its Gateway.
func object(text string) *Object {
	fields := append(strings.Fields(text), "")
	namespace, name, _ := strings.Cut(fields[1], "/")
	o := &Object{Meta: index.Meta{Namespace: namespace, Name: name}, Kind: Kind(fields[0]), Hosts: []string{fields[2]}, Handover: fields[3]}
	if o.Kind == HTTPRoute {
		o.Parents = []Parent{"Gateway g/contour"}
	} else {
		o.Class = "a"
	}
	return o
}

func indexOf(stored []*Object) Index { return Index{Naming: func(string) []*Object { return stored }} }

func TestJudge(t *testing.T) {
	for _, test := range []struct{ taker, stored, want string }{
		{"Ingress n/a x", "HTTPProxy n/a x; Ingress n/b x; HTTPRoute n/c x; Ingress m/d y", "free"},
		{"HTTPProxy n/a x", "HTTPProxy n/a x; Ingress n/b x", "free"},
		{"HTTPProxy n/a x", "HTTPProxy n/b x; Ingress n/b x", "held by HTTPProxy n/b"},
		{"HTTPRoute m/a x", "HTTPProxy n/a x; Ingress n/b x; Ingress n/c x; Ingress n/d x",
			"held by HTTPProxy n/a, Ingress n/b, n/c, and 1 more"},
		{"Ingress m/a shared", "HTTPProxy n/a shared", "free"},
		{"HTTPProxy m/a shared", "HTTPProxy n/a shared", "held by HTTPProxy n/a"},
		{"Ingress m/a shared", "Ingress out/a shared; Ingress n/a shared", "held by Ingress out/a"},
		{"HTTPProxy n/new x n/old", "HTTPProxy n/old x; Ingress n/old x", "with HTTPProxy n/old"},
		{"HTTPProxy n/old x", "HTTPProxy n/new x n/old", "with HTTPProxy n/new"},
		{"HTTPProxy m/new x", "HTTPProxy n/old x m/new", "with HTTPProxy n/old"},
		{"HTTPProxy m/new x n/old", "HTTPProxy n/old x", "held by HTTPProxy n/old"},
		{"Ingress m/new x", "HTTPProxy n/old x m/new", "with HTTPProxy n/old"},
		{"HTTPRoute m/new x", "HTTPRoute n/a x m/new; Ingress n/b x m/new", "with HTTPRoute n/a"},
		{"HTTPRoute m/new x n/a", "HTTPRoute n/a x", "held by HTTPRoute n/a"},
		{"Ingress o/third x", "Ingress n/a x o/third; Ingress m/b x o/third", "held by Ingress m/b, n/a"},
		{"HTTPProxy m/new x", "HTTPProxy n/old x m/new; Ingress n/old x", "held by HTTPProxy n/old, Ingress n/old"},
		{"HTTPProxy n/third x n/old", "HTTPProxy n/old x; HTTPProxy n/new x n/third", "held by HTTPProxy n/new, n/old"},
	} {
		var stored []*Object
		for text := range strings.SplitSeq(test.stored, ";") {
			stored = append(stored, object(text))
		}
		rules, taker, got := testRules(t), object(test.taker), "free"
		outcome := rules.Judge(Want{Object: taker, Keys: rules.Keys(taker)}, indexOf(stored))
		if outcome.Partner != nil {
			got = "with " + outcome.Partner.String()
		} else if !outcome.Admitted() {
			got = "held by " + Name(outcome.Holders)
		}
		if got != test.want {
			t.Errorf("%s beside %s: %s, want %s", test.taker, test.stored, got, test.want)
		}
	}
}

func TestDuplicatesAreTheHoldersThatHaveARival(t *testing.T) {
	rules := testRules(t)
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		host := pick("x", "shared")
		var holders []*Object
		for i := range random.IntN(5) {
			o := object(fmt.Sprint(pick("HTTPProxy", "Ingress", "HTTPRoute"), " ", pick("n", "n", "m", "out"), "/o", i, " ", host))
			o.Class = pick("a", "b", "c")
			holders = append(holders, o)
		}
		duplicates := rules.Duplicates(host, holders)
		for _, o := range holders {
			key := rules.Keys(o)[0]
			hasRival := slices.ContainsFunc(holders, func(other *Object) bool { return rules.IsRival(Want{Object: o}, other, key) })
			if slices.Contains(duplicates[key], o) != hasRival {
				t.Fatalf("seed %d: %s has a rival: %v, and the duplicates are %v", seed, o, hasRival, duplicates)
			}
		}
	}
}

func TestCheckSize(t *testing.T) {
	rules := testRules(t)
	for _, test := range []struct {
		count, length, parents int
		want                   string
	}{
		{1000, 29, 20, ""}, {1000, 29, 21, "would name 20999 hosts"}, {1001, 1, 0, "its 1001 hosts take 4004 bytes"}, {128, 253, 0, ""},
		{129, 253, 0, "its 129 hosts take 33024 bytes"},
		{1, 254, 0, "a host has 254 characters"}, {1, 1, 33, "it names 33 gateways"},
	} {
		o := &Object{Kind: VirtualService, Hosts: slices.Repeat([]string{strings.Repeat("a", test.length)}, test.count)}
		o.Parents = slices.Repeat([]Parent{"Istio Gateway g/edge"}, test.parents)
		if err := rules.CheckSize(nil, o, 0); (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
		if err := rules.CheckSize(o, o, 2*Budget); err != nil {
			t.Errorf("%+v: an edit that adds nothing got %v", test, err)
		}
	}
}

func TestSamePath(t *testing.T) {
	rules := testRules(t)
	route := func(namespace, host, path string) *Object {
		return decode(t, rules, HTTPRoute, namespace, "",
			"hostnames: ["+host+"], parentRefs: [{name: contour, namespace: g}], rules: [{matches: [{path: {value: "+path+"}}]}]")
	}
	stored := []*Object{
		route("n", "shared", "/route/"), route("n", "x", "/route"),
		decode(t, rules, Ingress, "n", "", `ingressClassName: a, rules: [
			{host: shared, http: {paths: [{path: /ingress}]}}, {host: x, http: {paths: [{path: /elsewhere}]}}]`),
		decode(t, rules, HTTPProxy, "n", "",
			"ingressClassName: a, virtualhost: {fqdn: shared}, routes: [{conditions: [{prefix: /proxy}]}]"),
		decode(t, rules, Ingress, "n", "", "ingressClassName: c, rules: [{host: shared, http: {paths: [{path: /class}]}}]"),
	}
	got := map[string]string{}
	for _, o := range []string{
		"m shared /route", "m shared /ingress", "m shared /proxy", "m shared /route/x", "m shared /elsewhere", "m shared /class",
		"n shared /route", "m x /route",
	} {
		fields := strings.Fields(o)
		taker := route(fields[0], fields[1], fields[2])
		if warning := rules.SamePath(taker, rules.Keys(taker), indexOf(stored)); warning != "" {
			got[o], _, _ = strings.Cut(warning, ",")
		}
	}
	const matched = ` of host "shared" in class "a+b" is also matched by `
	want := map[string]string{
		"m shared /route":   `path "/route"` + matched + "HTTPRoute n/my.app",
		"m shared /ingress": `path "/ingress"` + matched + "Ingress n/my.app",
		"m shared /proxy":   `path "/proxy"` + matched + "HTTPProxy n/my.app",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
