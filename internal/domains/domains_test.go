package domains

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hostwarden/hostwarden/index"
)

func grant(tb testing.TB, name, spec string) *Grant {
	tb.Helper()
	g, err := index.Decode[Grant](fmt.Appendf(nil, `{"metadata":{"name":%q},"spec":{%s}}`, name, spec))
	if err != nil {
		tb.Fatal(err)
	}
	return g
}

func rulesOf(grants ...*Grant) Rules {
	byKey := map[string][]*Grant{}
	for _, g := range grants {
		for _, key := range Keys(g) {
			byKey[key] = append(byKey[key], g)
		}
	}
	return Rules{Find: func(key string) []*Grant { return byKey[key] }}
}

func namespace(name string) *index.Namespace {
	ns := index.BareNamespace(name)
	ns.Labels["team"] = name[:1]
	return ns
}

func TestCheck(t *testing.T) {
	rules := rulesOf(
		grant(t, "shop", `"domain":"shop.x.com","namespaces":["a"]`),
		grant(t, "shop-too", `"domain":"shop.x.com","namespaceSelector":{"matchLabels":{"team":"c"}},"shared":true`),
		grant(t, "pay", `"domain":"pay.shop.x.com","namespaces":["b"]`),
		grant(t, "apps", `"domain":"apps.y.com","perNamespace":true`),
		grant(t, "dev", `"domain":"dev.z.com","perNamespace":true,"namespaces":["a"]`),
		grant(t, "closed", `"domain":"closed.org","namespaces":[]`),
		grant(t, "broken", `"domain":"Broken.net","namespaces":["a"]`),
	)
	granted := Decision{Allowed: true}
	notGiven := func(host, domain, name, ns string) Decision {
		return Decision{Message: fmt.Sprintf(
			"host %q is in domain %q, which DomainGrant %s does not give to namespace %q; choose another host, or ask to be added to that grant", host, domain, name, ns)}
	}
	onlyOwn := func(host string) Decision {
		return Decision{Message: fmt.Sprintf(
			`host %q is in domain "apps.y.com", of which DomainGrant apps gives namespace "a" only "a.apps.y.com"; choose that host or one below it`, host)}
	}
	for _, test := range []struct {
		host, ns string
		want     Decision
	}{
		{"shop.x.com", "a", granted},
		{"Login.Shop.x.com.", "a", granted},
		{"*.shop.x.com", "a", granted},
		{"login.shop.x.com", "b", notGiven("login.shop.x.com", "shop.x.com", "shop", "b")},
		{"shop.x.com", "c1", Decision{Allowed: true, Shared: true}},
		{"pay.shop.x.com", "a", notGiven("pay.shop.x.com", "pay.shop.x.com", "pay", "a")},
		{"*.pay.shop.x.com", "b", granted},
		{"workshop.x.com", "b", Decision{Allowed: true}},
		{"x.com", "b", Decision{Allowed: true}},
		{"*.other.x.com", "b", Decision{Allowed: true}},
		{"*.y.com", "a", Decision{Message: `host "*.y.com" reaches into domain "apps.y.com" of DomainGrant apps; ` +
			`name the hosts one by one, or ask for a DomainGrant that gives namespace "a" all of the wildcard`}},
		{"a.apps.y.com", "a", granted},
		{"*.a.apps.y.com", "a", granted},
		{"b.apps.y.com", "a", onlyOwn("b.apps.y.com")},
		{"ba.apps.y.com", "a", onlyOwn("ba.apps.y.com")},
		{"apps.y.com", "a", onlyOwn("apps.y.com")},
		{"*.apps.y.com", "a", onlyOwn("*.apps.y.com")},
		{"a.dev.z.com", "a", granted},
		{"b.dev.z.com", "b", notGiven("b.dev.z.com", "dev.z.com", "dev", "b")},
		{"closed.org", "a", notGiven("closed.org", "closed.org", "closed", "a")},
		{"broken.net", "a", Decision{Message: `host "broken.net" is closed by DomainGrant broken, which is invalid: ` +
			"spec.domain must be a lower-case DNS name such as shop.example.com, with no wildcard; ask for that grant to be corrected"}},
	} {
		if diff := cmp.Diff(test.want, rules.Check(test.host, namespace(test.ns))); diff != "" {
			t.Errorf("%s in %s (-want +got):\n%s", test.host, test.ns, diff)
		}
	}
	if rules.Check(index.AnyHost, namespace("a")).Allowed || !(Rules{}).Check(index.AnyHost, namespace("a")).Allowed {
		t.Error("any host must be refused exactly when there is a grant")
	}
	if !rules.NeedsLabels("shop.x.com") || rules.NeedsLabels("pay.shop.x.com") || rules.NeedsLabels("a.apps.y.com") {
		t.Error("labels are needed exactly where a selector decides")
	}
	rules.DenyUngranted = true
	want := Decision{Message: `host "x.com" is in no granted domain, and this cluster allows no other; choose another host, or ask for a DomainGrant that gives it to namespace "b"`}
	if diff := cmp.Diff(want, rules.Check("x.com", namespace("b"))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAGrantThatIsNotUnderstoodFailsClosed(t *testing.T) {
	for spec, want := range map[string]string{
		`"domain":"x.com"`:                                   "must have namespaces",
		`"domain":"*.x.com","namespaces":["a"]`:              "no wildcard",
		`"domain":"x.com","namespaces":"a"`:                  "wrong type",
		`"domain":"x.com","namespaces":["a","B"]`:            "spec.namespaces[1]",
		`"domain":"x.com","perNamespace":true,"shared":true`: "cannot be set with it",
		`"domain":7,"namespaces":["a"]`:                      "wrong type",
		`"namespaces":["a"]`:                                 "spec.domain",
		`"domain":"x.com","namespaces":["a"],"namespaceSelector":{"matchExpressions":[{"key":"k","operator":"Near"}]}`: "spec.namespaceSelector",
	} {
		if d := rulesOf(grant(t, "g", spec)).Check("a.x.com", namespace("a")); d.Allowed || !strings.Contains(d.Message, want) {
			t.Errorf("%s: got %+v, want a refusal with %q", spec, d, want)
		}
	}
}

// The model looks at every grant, and knows nothing of the index.
func TestCheckAgreesWithAScanOfAllGrants(t *testing.T) {
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		label := func() string { return string(rune('a' + random.IntN(2))) }
		name := func() string {
			name := label()
			for range random.IntN(3) {
				name = label() + "." + name
			}
			return name
		}
		var grants []*Grant
		for i := range random.IntN(5) {
			grants = append(grants, grant(t, fmt.Sprint("g", seed, i),
				fmt.Sprintf(`"domain":%q,"namespaces":[%q],"perNamespace":%v`, name(), label(), random.IntN(4) == 0)))
		}
		host, ns := []string{"", "*."}[random.IntN(2)]+name(), label()
		under := func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) }
		longest, want := 0, !slices.ContainsFunc(grants, func(g *Grant) bool { return index.HostCovers(host, g.Domain) })
		for _, g := range grants {
			if gives := g.Namespaces[0] == ns && (!g.PerNamespace || under(ns+"."+g.Domain)); under(g.Domain) && len(g.Domain) >= longest {
				longest, want = len(g.Domain), gives || want && len(g.Domain) == longest
			}
		}
		if d := rulesOf(grants...).Check(host, namespace(ns)); d.Allowed != want || d.Allowed != (d.Message == "") {
			t.Fatalf("seed %d: %s in %s got %+v", seed, host, ns, d)
		}
	}
}

func TestACheckLooksAtFewOfManyGrants(t *testing.T) {
	var grants []*Grant
	for i := range 10_000 {
		grants = append(grants, grant(t, fmt.Sprint("team-", i), fmt.Sprintf(`"domain":"team-%d.x.com","namespaces":["a"]`, i)))
	}
	all, seen := rulesOf(grants...), 0
	counting := Rules{Find: func(key string) []*Grant {
		seen += len(all.Find(key))
		return all.Find(key)
	}}
	for _, host := range []string{"www.team-7.x.com", "*.x.com", index.AnyHost} {
		seen = 0
		if d := counting.Check(host, namespace("b")); d.Allowed || seen > 10 {
			t.Errorf("%s: got %+v after a look at %d grants", host, d, seen)
		}
	}
}
