package check

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		documents []string
		want      string
	}{
		"every rival is reported":             {[]string{offlinetest.Proxy("a", "x"), offlinetest.Proxy("b", "x"), offlinetest.Proxy("c", "x")}, "2 error fqdn, 3 error fqdn"},
		"an object never clashes with itself": {[]string{offlinetest.Proxy("a", "x"), offlinetest.Proxy("a", "x")}, "2 warning repeated"},
		"a refused object holds nothing":      {[]string{strings.Replace(offlinetest.Proxy("a", "x"), "Name: contour", "Name: other", 1), offlinetest.Proxy("b", "x")}, "1 error class"},
		"a chain of moves against the order": {
			[]string{offlinetest.Proxy("b", "x"), offlinetest.Proxy("c", "w"), offlinetest.Proxy("a", "x"), offlinetest.Proxy("b", "w"), offlinetest.Proxy("c", "z")},
			"3 warning order, 4 warning order, 4 warning repeated, 5 warning repeated",
		},
		"a superseded definition is not applied late": {
			[]string{offlinetest.Proxy("a", "x"), offlinetest.Proxy("b", "x"), offlinetest.Proxy("b", "w"), offlinetest.Proxy("a", "z"), offlinetest.Proxy("c", "w")},
			"2 error fqdn, 3 warning repeated, 4 warning repeated, 5 error fqdn",
		},
		"a policy is judged against a route that follows it": {[]string{offlinetest.Policy("a", "r"), offlinetest.Policy("b", "r"), offlinetest.Route("r", "x"), offlinetest.Gateway}, "2 error auth-hosts"},
		"a status in the file is not stored": {
			[]string{offlinetest.Gateway, offlinetest.Route("r", "x"), strings.Replace(offlinetest.Policy("a", "r"), "spec:", "status: {conditions: [{type: Accepted, reason: InvalidScheme}]}, spec:", 1)}, "",
		},
		"a host that only looks different": {[]string{offlinetest.Proxy("a", "x"), offlinetest.Proxy("b", "x."), offlinetest.Proxy("c", "'x '"), offlinetest.Proxy("d", "'*.x'")}, "2 error decode, 3 error decode"},
		"a malformed route":                {[]string{offlinetest.Route("r", "[x]")}, "1 error decode"},
		"an invalid namespace":             {[]string{offlinetest.Proxy("a, namespace: Team", "x")}, "1 error decode"},
		"fields are case-sensitive":        {[]string{offlinetest.Proxy("a", "x"), strings.Replace(offlinetest.Proxy("b", "x"), "virtualhost", "virtualHost", 1), strings.Replace(offlinetest.Proxy("c", "w"), "metadata", "Metadata", 1)}, "3 error decode"},
		"near misses": {
			[]string{"{kind: HTTPProxy}", "{apiVersion: projectcontour.io/v1}", "{apiVersion: shipwright.io/v1alpha1, kind: Build}", "{apiVersion: other.example/v1, kind: Gateway}", "{apiVersion: v2}", "{apiVersion: v1, kind: Secret.}"},
			"1 warning kind, 2 warning kind, 3 warning kind, 6 warning kind",
		},
	} {
		t.Run(name, func(t *testing.T) {
			out := Run(t.Context(), offlinetest.Files(t, c.documents...).Load(t.Context()), false)
			var got []string
			for _, f := range out.Findings {
				got = append(got, fmt.Sprint(f.Object.Line, " ", f.Severity, " ", f.Rule))
			}
			if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" || out.Errors != nil {
				t.Errorf("%s\n%+v", diff, out)
			}
		})
	}
}

// FuzzCheck holds that any input gives a report, and the same one twice.
func FuzzCheck(f *testing.F) {
	f.Add(strings.Join([]string{offlinetest.Gateway, offlinetest.Route("r", "x"), offlinetest.Policy("p", "r"), offlinetest.Policy("q", "r"), offlinetest.Proxy("a", "x"), offlinetest.Proxy("b", "x"),
		"{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {build.openshift.io/source-secret-match-uri-: '*://*/*'}}}",
		"{apiVersion: build.openshift.io/v1, kind: BuildConfig, metadata: {name: b}, spec: {source: {git: {uri: 'a:b'}}}}"}, "\n--- "))
	f.Fuzz(func(t *testing.T, text string) {
		var outs [2]strings.Builder
		for i := range outs {
			if err := report.Write(Run(t.Context(), offlinetest.Files(t, text).Load(t.Context()), true), report.Format{}, &outs[i], &outs[i]); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(outs[0].String(), outs[1].String()); diff != "" || strings.Contains(outs[0].String(), "rule failed on this request") {
			t.Fatal(diff, outs[0].String())
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	for _, n := range []int{10000, 100000} {
		b.Run(fmt.Sprint("proxies=", n), func(b *testing.B) {
			var documents []string
			for i := range n {
				documents = append(documents, offlinetest.Proxy(fmt.Sprint("p", i), fmt.Sprintf("h%d.example.com", i)))
			}
			for b.Loop() {
				out := Run(b.Context(), offlinetest.Files(b, documents...).Load(b.Context()), false)
				if err := report.Write(out, report.Format{}, io.Discard, io.Discard); err != nil || out.Checked["HTTPProxy"] != n {
					b.Fatal(out.Checked, err)
				}
			}
		})
	}
}
