package domains

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/index"
)

func TestRefusal(t *testing.T) {
	rules := rulesOf(
		grant(t, "rest", `"domain":"api.test","namespaces":["a"]`),
		grant(t, "v1", `"domain":"api.test","namespaces":["b"],"paths":["/v1/","/both"]`),
		grant(t, "deep", `"domain":"api.test","namespaces":["c"],"paths":["/v1/deep","/both"]`),
		grant(t, "some", `"domain":"some.test","namespaces":["a"],"paths":["/a"]`),
		grant(t, "all", `"domain":"all.test","namespaces":["a"],"paths":["/"]`),
		grant(t, "plain", `"domain":"plain.test","namespaces":["a"]`),
	)
	for _, test := range []struct {
		namespace, host, path string
		need                  Need
		want                  string
	}{
		{"a", "api.test", "/", Always, ""},
		{"a", "api.test", "/v10", Always, ""},
		{"a", "api.test", "/v1/login", Always,
			`path "/v1/login" of host "api.test" is under "/v1" of DomainGrant v1, and namespace "a" has /; `},
		{"b", "www.api.test", "/v1/", Always, ""},
		{"b", "api.test", "/v1/deep/x", Always, "DomainGrant deep"},
		{"b", "api.test", "/", Always, "DomainGrant rest"},
		{"b", "api.test", "/both", Always, ""},
		{"c", "api.test", "/both", Always, ""},
		{"d", "api.test", "/v1", Always, "does not give"},
		{"a", "api.test", EveryPath, Always, "is granted path by path, and this needs all of it"},
		{"a", "some.test", "/b", Always, "is granted to nobody"},
		{"a", "some.test", EveryPath, Always, "needs all of it"},
		{"a", "all.test", EveryPath, Always, ""},
		{"a", "api.test", "/*", Always, `every path of host "api.test" that begins with "/", but namespace "a" has /; `},
		{"a", "api.test", "/v*", Always, "every path"},
		{"a", "api.test", "/v10*", Always, ""},
		{"b", "api.test", "/both*", Always, "every path"},
		{"b", "api.test", "/both/*", Always, ""},
		{"b", "api.test", "/v1/*", Always, "every path"},
		{"b", "api.test", "/v1/other*", Always, ""},
		{"b", "plain.test", "/", IfSplitByPath, ""},
		{"b", "api.test", "/", IfSplitByPath, "DomainGrant rest"},
		{"b", "*.test", "/", IfGranted, ""},
		{"b", "*.plain.test", "/", IfGranted, "does not give"},
		{"b", "x.plain.test", EveryPath, IfGrantedByName, ""},
		{"b", "plain.test", EveryPath, IfGrantedByName, "does not give"},
	} {
		got := rules.Refusal(Use{Host: test.host, Paths: []string{test.path}, Need: test.need}, namespace(test.namespace))
		if (got == "") != (test.want == "") || !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
	if !rules.Check("api.test", namespace("a")).Shared || rules.Check("api.test", namespace("d")).Shared {
		t.Error("grants of paths share their host, and only among their namespaces")
	}
}

func TestPathsThatAreInvalid(t *testing.T) {
	for _, paths := range []string{``, `""`, `"v1"`, `"/a//b"`, `"/a/../b"`, `"/a/*"`, `"/%61"`, `"/a b"`} {
		if g := grant(t, "g", `"domain":"x","namespaces":["a"],"paths":[`+paths+`]`); !strings.Contains(g.Problem, "spec.paths") {
			t.Errorf("[%s]: the problem is %q", paths, g.Problem)
		}
	}
}

// Once each team routes its own prefixes, no match that is admitted wins a request under another team's.
func TestNoAdmittedMatchTakesAnotherTeamsPath(t *testing.T) {
	under := func(path, prefix string) bool { return prefix == "/" || strings.HasPrefix(path+"/", prefix+"/") }
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		anyPath := func() string {
			segments := make([]string, random.IntN(4))
			for i := range segments {
				segments[i] = []string{"a", "ab", "b"}[random.IntN(3)]
			}
			return "/" + strings.Join(segments, "/")
		}
		owners := map[string]string{}
		for range 3 {
			owners[anyPath()] = []string{"m", "n"}[random.IntN(2)]
		}
		var grants []*Grant
		for prefix, owner := range owners {
			grants = append(grants, grant(t, owner+prefix, fmt.Sprintf(`"domain":"x","namespaces":[%q],"paths":[%q]`, owner, prefix)))
		}
		match, request, longest := anyPath(), anyPath(), ""
		for prefix := range owners {
			if under(request, prefix) && len(prefix) > len(longest) {
				longest = prefix
			}
		}
		admitted := rulesOf(grants...).Refusal(Use{Host: "x", Paths: []string{match}}, namespace("m")) == ""
		wins := under(request, match) && len(match) >= len(longest)
		if wins && admitted != (owners[longest] == "m") {
			t.Fatalf("seed %d: among %v, m's match %s wins %s, and is admitted: %v", seed, owners, match, request, admitted)
		}
	}
}

func TestGrantedTo(t *testing.T) {
	rules := rulesOf(
		grant(t, "listed", `"domain":"listed.test","namespaces":["warned","enforced"]`),
		grant(t, "selected", `"domain":"selected.com","namespaceSelector":{"matchLabels":{"team":"e"}}`),
		grant(t, "warned", `"domain":"warned.org","namespaceSelector":{"matchLabels":{"team":"w"}}`),
		grant(t, "closed", `"domain":"closed.org","namespaces":[]`),
		grant(t, "apps", `"domain":"apps.net","perNamespace":true`),
	)
	want := []string{"a.listed.test", "*.test", "*", "selected.com", "www.enforced.apps.net", "*.apps.net"}
	var uses []Use
	for _, host := range append([]string{"warned.org", "closed.org", "*.org", "free.test", "warned.apps.net", "apps.net"}, want...) {
		uses = append(uses, Use{Host: host})
	}
	var got []string
	all := []*index.Namespace{namespace("warned"), namespace("enforced")}
	for _, use := range rules.GrantedTo(uses, all, func(name string) bool { return name == "enforced" }) {
		got = append(got, use.Host)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExactGrantsAndPartialWildcards(t *testing.T) {
	rules := rulesOf(
		grant(t, "corp", `"domain":"corp.test","namespaces":["platform"]`),
		grant(t, "apex", `"domain":"corp.test","namespaces":["marketing"],"exact":true`),
		grant(t, "lone", `"domain":"lone.org","namespaces":["marketing"],"exact":true`),
		grant(t, "shop", `"domain":"shop.x.com","namespaces":["shop"]`),
		grant(t, "op", `"domain":"op.x.com","namespaces":["op"]`),
	)
	for _, test := range []struct{ namespace, host, refusedBy string }{
		{"marketing", "corp.test", ""}, {"platform", "corp.test", "apex"},
		{"marketing", "www.corp.test", "corp"}, {"marketing", "*.corp.test", "corp"}, {"platform", "*.corp.test", ""},
		{"other", "lone.org", "lone"}, {"other", "Lone.org.", "lone"}, {"other", "www.lone.org", ""}, {"other", "*.lone.org", ""},
		{"other", "*.org", "lone"}, {"other", "*ne.org", "lone"},
		{"other", "*hop.x.com", "shop"}, {"op", "*hop.x.com", "shop"}, {"other", "*-dev.x.com", ""},
		{"shop", "*-dev.shop.x.com", ""}, {"other", "*-dev.shop.x.com", "shop"},
		{"other", strings.Repeat("a.", 500_000) + "shop.x.com", "shop"},
	} {
		d := rules.Check(test.host, namespace(test.namespace))
		if d.Allowed != (test.refusedBy == "") || !d.Allowed && !strings.Contains(d.Message, "DomainGrant "+test.refusedBy) {
			t.Errorf("%s asks for %.40s: got %.200q, want a refusal by %q", test.namespace, test.host, d.Message, test.refusedBy)
		}
	}
	if rules.Check("*op.x.com", namespace("op")).Allowed {
		t.Error("the grant for op.x.com gave away shop.x.com")
	}
}
