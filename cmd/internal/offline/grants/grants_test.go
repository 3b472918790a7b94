package grants

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/cmd/internal/offline/check"
	"github.com/hostwarden/hostwarden/cmd/internal/offline/offlinetest"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
)

// estate takes words such as team=host or team=host/path.
func estate(words string) (documents []string) {
	for i, word := range strings.Fields(words) {
		namespace, address, _ := strings.Cut(word, "=")
		host, path, _ := strings.Cut(address, "/")
		documents = append(documents, offlinetest.RouteIn(namespace, fmt.Sprint("r", i), host, "/"+path))
	}
	return documents
}

func propose(t *testing.T, documents ...string) *report.Grants {
	t.Helper()
	out, err := Run(offlinetest.Files(t, documents...).Load(t.Context()))
	if err != nil || out.Errors != nil {
		t.Fatal(err, out)
	}
	return out
}

func TestProposals(t *testing.T) {
	for words, want := range map[string]string{
		"a=x.shop.corp.test a=y.shop.corp.test b=blog.corp.test": "blog.corp.test [b], shop.corp.test [a]",
		"a=x.shop.corp.test":                                       "x.shop.corp.test [a]",
		"a=x.deep.shop.corp.test a=y.deep.shop.corp.test":          "deep.shop.corp.test [a]",
		"a=x.apps.corp.test a=y.apps.corp.test b=z.apps.corp.test": "x.apps.corp.test [a], y.apps.corp.test [a], z.apps.corp.test [b]",
		"a=shop.test a=www.shop.test a=*.cdn.shop.test":            "shop.test [a]",
		"a=one.co.uk a=two.co.uk":                                  "one.co.uk [a], two.co.uk [a]",
		"a=one.nsw.edu.au a=two.nsw.edu.au":                        "one.nsw.edu.au [a], two.nsw.edu.au [a]",
		"a=one.github.io a=two.github.io":                          "one.github.io [a], two.github.io [a]",
		"a=x.eu.elb.amazonaws.com a=y.eu.elb.amazonaws.com":        "x.eu.elb.amazonaws.com [a], y.eu.elb.amazonaws.com [a]",
		"a=*.hosting.test":                                         "hosting.test [a]?",
		"a=gob.xx a=x.firm.xx":                                     "x.firm.xx [a], undecided",
		"a=abc.xx":                                                 "abc.xx [a]?",
		"a=shop.test b=shop.test/.well-known/acme-challenge/t":     "shop.test [a], undecided",
		"b=shop.test/.well-known/acme-challenge/t":                 "",
		"default=a-b.shop.corp.test default=a.shop.corp.test default=x.a.shop.corp.test": "shop.corp.test [default]",
		"a=*.co.uk a=localhost":                                                       "undecided, undecided",
		"a=corp.test b=blog.corp.test a=x.blog.corp.test":                             "corp.test [a]?, blog.corp.test [b]?, x.blog.corp.test [a]",
		"a=api.corp.test/v1 a=api.corp.test/v1/x b=api.corp.test/v2/ b=api.corp.test": "api.corp.test [a]/v1, api.corp.test [b]/",
		"a=api.corp.test/v1 b=api.corp.test/v1":                                       "api.corp.test [a b]?",
		"a=api.corp.test/v1 b=api.corp.test/v2 a=x.api.corp.test":                     "api.corp.test [a]/v1, api.corp.test [b]/v2, x.api.corp.test [a]",
	} {
		out := propose(t, estate(words)...)
		var got []string
		for _, g := range out.Grants {
			got = append(got, fmt.Sprint(g.Domain, " ", g.Namespaces)+strings.Join(g.Paths, " ")+strings.Repeat("?", min(len(g.Decide), 1)))
		}
		got = append(got, slices.Repeat([]string{"undecided"}, len(out.Undecided))...)
		if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%s: %s", words, diff)
		}
	}
}

func TestAGrantThatExistsIsLeftAlone(t *testing.T) {
	existing := strings.Replace(offlinetest.GrantOf("domain: shop.corp.test, namespaces: [a]"), "name: g", "name: blog.corp.test", 1)
	out := propose(t, append(estate("a=shop.corp.test b=x.shop.corp.test b=blog.corp.test"), existing)...)
	if len(out.Grants) != 1 || out.Grants[0].Name != "blog.corp.test-2" || len(out.Undecided) != 1 || !strings.Contains(out.Undecided[0], "x.shop") {
		t.Errorf("got %+v", out)
	}
}

// With the proposals, check must find nothing against any host. And a second run has nothing to add.
func TestNoHostIsStranded(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 80 {
		var words string
		for range 1 + random.IntN(8) {
			words += pick("a", "b", "c") + "=" + pick("", "", "*.", "x.", "y.") + pick("", "shop.", "api.") + pick("corp.test", "firm.co.uk") +
				pick("", "", "/v1", "/v1/x", "/v2") + " "
		}
		documents := estate(words)
		for _, g := range propose(t, documents...).Grants {
			documents = append(documents, string(g.Manifest()))
		}
		src := offlinetest.WithFlags(t, "--host-kinds=HTTPRoute --ungranted-hosts=deny", documents...)
		for _, f := range check.Run(t.Context(), src.Load(t.Context()), false).Findings {
			if f.Rule == "domain" || f.Rule == "decode" {
				t.Fatalf("%s: %s", words, f.Message)
			}
		}
		if again := propose(t, documents...); len(again.Grants)+len(again.Undecided) > 0 {
			t.Fatalf("%s: a second run gives %+v", words, again)
		}
	}
}

func TestWhatTheFilesLeaveOpenIsForAPerson(t *testing.T) {
	src := offlinetest.Files(t, offlinetest.Route("a", "a.corp.test"), offlinetest.Route("b", "'ui.${DOMAIN}'"))
	src.Namespace = "default"
	out, err := Run(src.Load(t.Context()))
	if err != nil || len(out.Grants) != 1 || !strings.Contains(out.Grants[0].Decide, "default is a guess") ||
		!strings.Contains(fmt.Sprint(out.Undecided), `"ui.${DOMAIN}" or its namespace has a placeholder`) {
		t.Errorf("got %+v and error %v", out, err)
	}
}

func BenchmarkGrants(b *testing.B) {
	for name, word := range map[string]string{
		"one host": "n%d=api.corp.test/v%[1]d ", "long names": "a=" + strings.Repeat("x.", 114) + "n%d.corp.test ",
	} {
		for _, n := range []int{2000, 20000} {
			b.Run(fmt.Sprint(name, "/objects=", n), func(b *testing.B) {
				var words strings.Builder
				for i := range n {
					fmt.Fprintf(&words, word, i)
				}
				src := offlinetest.Files(b, estate(words.String())...)
				for b.Loop() {
					if out, err := Run(src.Load(b.Context())); err != nil || len(out.Grants) == 0 {
						b.Fatal(err, out.Errors)
					}
				}
			})
		}
	}
}
