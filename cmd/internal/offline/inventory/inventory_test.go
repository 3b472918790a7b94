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
		"an invalid policy guards nothing":   {[]string{offlinetest.Gateway, offlinetest.Route("r", "x"), strings.Replace(offlinetest.Policy("p", "r"), "authentication", "other", 1)}, "x open"},
		"only the policy that judges counts": {[]string{offlinetest.Gateway, offlinetest.Route("r", "x"), offlinetest.Policy("p", "r"), offlinetest.Policy("late", "r")}, "x anonymous p"},
		"a TLSRoute":                         {[]string{offlinetest.Gateway, tls}, "x open"},
		"an Ingress for every host":          {[]string{"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i}, spec: {defaultBackend: {}}}"}, "* open"},
	} {
		var got []string
		for _, row := range Run(t.Context(), offlinetest.Files(t, c.documents...), Filter{Open: true}).Hosts {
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
				out := Run(b.Context(), offlinetest.Files(b, documents...), Filter{})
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
	for _, row := range Run(t.Context(), offlinetest.Files(t,
		object("Gateway g/edge", "allowedListeners: {namespaces: {from: All}}, "+listeners("served.test", "spare.test")),
		object("HTTPRoute g/heir", "parentRefs: [{name: edge, sectionName: a}]"),
		object("ListenerSet team/set", "parentRef: {name: edge, namespace: g}, "+listeners("served.test", "set.test")),
		object("Route team/web", "host: route.test"),
		object("VirtualService team/web", "hosts: [istio.test], gateways: [mesh, g/edge]"),
		object("VirtualService team/mesh", "hosts: [mesh.test]"),
	), Filter{}).Hosts {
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
