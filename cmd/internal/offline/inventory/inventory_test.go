package inventory

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func TestInventoryDoesNotGuess(t *testing.T) {
	const tls = "{apiVersion: gateway.networking.k8s.io/v1, kind: TLSRoute, metadata: {name: t}, spec: {parentRefs: [{name: edge}], hostnames: [x]}}"
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"a route with no policy":             {[]string{offlinetest.Gateway, offlinetest.Route("r", "x, w")}, "w open, x open"},
		"its Gateway is elsewhere":           {[]string{offlinetest.Route("r", "x"), offlinetest.Policy("p", "r")}, "x unknown p"},
		"a policy that cannot be read":       {[]string{offlinetest.Gateway, offlinetest.Route("r", "x"), offlinetest.Policy("P!", "r")}, "x unknown"},
		"an invalid policy denies":           {[]string{offlinetest.Gateway, offlinetest.Route("r", "x"), strings.Replace(offlinetest.Policy("p", "r"), "authentication", "other", 1)}, ""},
		"only the policy that judges counts": {[]string{offlinetest.Gateway, offlinetest.Route("r", "x"), offlinetest.Policy("p", "r"), offlinetest.Policy("late", "r")}, "x anonymous p"},
		"a TLSRoute":                         {[]string{offlinetest.Gateway, tls}, "x open"},
		"an Ingress for every host":          {[]string{"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i}, spec: {defaultBackend: {}}}"}, "* open"},
	} {
		var got []string
		for _, row := range Run(offlinetest.Files(t, c.documents...).Load(t.Context()), Filter{Open: true}).Hosts {
			text := fmt.Sprint(row.Host, " ", row.Access)
			for _, judge := range row.Policies {
				text += " " + judge.Object.Name
			}
			got = append(got, text)
		}
		if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func BenchmarkInventory(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint("routes=", n), func(b *testing.B) {
			documents := []string{offlinetest.Gateway}
			for i := range n {
				name := fmt.Sprint("r", i)
				documents = append(documents, offlinetest.Route(name, name+".example.com"), offlinetest.Policy(name, name))
			}
			for b.Loop() {
				out := Run(offlinetest.Files(b, documents...).Load(b.Context()), Filter{})
				if err := report.Write(out, report.Format{}, io.Discard, io.Discard); err != nil || len(out.Hosts) != n {
					b.Fatal(len(out.Hosts), err)
				}
			}
		})
	}
}

func TestInventoryHasEveryKind(t *testing.T) {
	object := offlinetest.Object
	listeners := func(a, b string) string {
		return fmt.Sprintf("listeners: [{name: a, port: 80, protocol: HTTP, hostname: %s}, {name: b, port: 80, protocol: HTTP, hostname: %s}]", a, b)
	}
	var got []string
	for _, row := range Run(offlinetest.Files(t,
		object("Gateway g/edge", "allowedListeners: {namespaces: {from: All}}, "+listeners("served.test", "spare.test")),
		object("HTTPRoute g/heir", "parentRefs: [{name: edge, sectionName: a}]"),
		object("ListenerSet team/set", "parentRef: {name: edge, namespace: g}, "+listeners("served.test", "set.test")),
		object("Route team/web", "host: route.test"),
		object("VirtualService team/web", "hosts: [istio.test], gateways: [mesh, g/edge]"),
		object("VirtualService team/mesh", "hosts: [mesh.test]"),
	).Load(t.Context()), Filter{}).Hosts {
		got = append(got, fmt.Sprint(row.Host, " ", row.Object, " ", row.Access, " ", row.Problems))
	}
	want := []string{
		"istio.test VirtualService team/web open []",
		"route.test Route team/web open []",
		"served.test HTTPRoute g/heir open [another object holds the host too]",
		"served.test ListenerSet team/set not-served [another object holds the host too]",
		"set.test ListenerSet team/set not-served []",
		"spare.test Gateway g/edge not-served []",
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNothingIsLeftOutWithoutAWord(t *testing.T) {
	proxy := func(name, spec string) string {
		return "{apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: " + name + "}, spec: {" + spec + "}}"
	}
	ingress := func(version, name, rules string) string {
		return "{apiVersion: " + version + ", kind: Ingress, metadata: {name: " + name + "}, spec: {rules: [" + rules + "]}}"
	}
	const v1 = "networking.k8s.io/v1"
	for name, c := range map[string]struct {
		documents  []string
		rows, note string
	}{
		"includes, in a circle": {
			documents: []string{proxy("root", "virtualhost: {fqdn: x}, includes: [{name: a}]"), proxy("a", "includes: [{name: b}]"), proxy("b", "includes: [{name: a}]")},
			rows:      "x a, x b, x root",
		},
		"an include of nothing": {documents: []string{proxy("root", "virtualhost: {fqdn: x}, includes: [{name: a}]")}, rows: "x root", note: "team/a, which a root"},
		"a proxy with no root":  {documents: []string{proxy("a", "")}, note: "team/a, which no root"},
		"a rule with no host":   {documents: []string{ingress(v1, "i", "{host: x}, {http: {paths: [{path: /debug}]}}")}, rows: "* i, x i"},
		"three definitions":     {documents: []string{ingress(v1, "i", "{host: a}"), ingress(v1, "i", "{host: b}"), ingress(v1, "i", "{host: c}")}, rows: "a i, b i, c i"},
		"an invalid name":       {documents: []string{ingress(v1, "Blog_Web", "{host: x}")}, rows: "x Blog_Web!"},
		"a delegate": {documents: []string{
			offlinetest.Object("VirtualService a/root", "hosts: [x.test], gateways: [edge], http: [{delegate: {name: part, namespace: b}}]"),
			offlinetest.Object("VirtualService b/part", "http: [{}]"),
		}, rows: "x.test root, x.test part"},
		"a delegate with no root":  {documents: []string{offlinetest.Object("VirtualService b/part", "http: [{}]")}, note: "b/part, which no root"},
		"a parent of another kind": {documents: []string{offlinetest.Object("HTTPRoute a/r", "parentRefs: [{kind: XListenerSet, name: s}]")}, note: "a/r, which no root"},
		"a route in the mesh":      {documents: []string{offlinetest.Object("HTTPRoute a/r", "parentRefs: [{kind: Service, name: s}]")}},
		"a Route with no host":     {documents: []string{offlinetest.Object("Route a/web", "")}, rows: "web-a.(route-domain) web", note: "--route-domains"},
		"Traefik's kind":           {documents: []string{"{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: a}}"}, note: "1 IngressRoute, such as"},
		"releases":                 {documents: slices.Repeat([]string{"{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}"}, 3), note: "3 HelmReleases"},
		"an old version":           {documents: []string{ingress("networking.k8s.io/v1beta1", "i", "{host: x}")}, note: "Ingress team/i at <stdin>:1, for its apiVersion"},
		"an old group":             {documents: []string{ingress("extensions/v1beta1", "i", "{host: x}")}, note: "Ingress team/i at <stdin>:1, for its apiVersion"},
		"an Argo CD Application":   {documents: []string{"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}"}, note: "the hosts in 1 Application"},
	} {
		out := Run(offlinetest.WithFlags(t, "--host-kinds=HTTPProxy --default-ingress-class=contour", c.documents...).Load(t.Context()), Filter{})
		rows := lists.Map(out.Hosts, func(row report.Exposure) string {
			return row.Host + " " + row.Object.Name + strings.Repeat("!", len(row.Problems))
		})
		notes := fmt.Sprint(out.NotChecked)
		if strings.Join(rows, ", ") != c.rows || !strings.Contains(notes, c.note) || c.note == "" && out.NotChecked != nil || out.Errors != nil {
			t.Errorf("%s: got the rows %q, the notes %s and the errors %v", name, rows, notes, out.Errors)
		}
	}
}

func TestTooManyHostsAreRefused(t *testing.T) {
	var documents []string
	for i := range 3 {
		var names []string
		for n := range 130_000 {
			names = append(names, fmt.Sprintf(`"%d-%x"`, i, n))
		}
		documents = append(documents, fmt.Sprintf(`{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": "i%d"}, `+
			`"spec": {"tls": [{"hosts": [%s]}]}}`, i, strings.Join(names, ",")))
	}
	var out report.Header
	offlinetest.Files(t, documents...).Load(t.Context()).World(&out)
	if len(out.Errors) != 1 || out.Errors[0].Line != 3 || !strings.Contains(out.Errors[0].Message, "more than 250000 hosts") {
		t.Errorf("got %v", out.Errors)
	}
}

func TestRequireAuth(t *testing.T) {
	route := offlinetest.Route("r", "x")
	keyed := strings.Replace(offlinetest.Policy("p", "r"), "anonymous: {}", "jwt: {issuerUrl: 'https://sso.test'}", 1)
	marked := func(reason string) string {
		return strings.Replace(route, "name: r", "name: r, annotations: {hostwarden.io/public: "+reason+"}", 1)
	}
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"open":         {[]string{route}, "x is open"},
		"anonymous":    {[]string{route, offlinetest.Policy("p", "r")}, "x is anonymous"},
		"partly open":  {[]string{route, strings.Replace(keyed, "spec: {", "spec: {rules: [{methods: [PUT]}], ", 1)}, "x is partly-open"},
		"no reason":    {[]string{marked("' '")}, "x is open"},
		"checked":      {[]string{route, keyed}, ""},
		"on purpose":   {[]string{marked("the shop front")}, ""},
		"a redirect":   {[]string{strings.Replace(route, "spec: {", "spec: {rules: [{filters: [{type: RequestRedirect}]}], ", 1)}, ""},
		"an HTTPProxy": {[]string{offlinetest.Proxy("a", "x")}, ""},
	} {
		out := report.NewFindings("check")
		src := offlinetest.Over(t, offlinetest.Files(t, c.documents...), offlinetest.Gateway, offlinetest.Route("live", "w"))
		err := RequireAuth(src.Load(t.Context()), out)
		got := lists.Map(out.Findings, func(f report.Finding) string { return strings.Split(f.Message, ";")[0] })
		if strings.Join(got, ", ") != c.want || err != nil {
			t.Errorf("%s: got %q and error %v, want %q", name, got, err, c.want)
		}
	}
}
