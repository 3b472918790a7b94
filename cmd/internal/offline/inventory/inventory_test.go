package inventory

import (
	"fmt"
	"io"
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
