package preview

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// formerly returns a policy's AuthConfig and check as 0.3.0 stored them, for one host on port 443.
func formerly(id, host string) string {
	wanted := picture(edge, route(id, "x.test", ""), policy(id, keys)).Wanted()
	metadata := "labels: {app.kubernetes.io/managed-by: hostwarden}, resourceVersion: '1', generation: 1, annotations: {hostwarden.io/policy: " + id
	return manifest("AuthConfig", wanted[0].NamespacedName.String(), metadata+"}", "hosts: ['"+host+"']") + "\n---\n" +
		manifest("AuthorizationPolicy", wanted[1].NamespacedName.String(), metadata+", hostwarden.io/gateway: public}",
			"action: CUSTOM, rules: [{to: [{operation: {hosts: ['"+host+"'], ports: ['443']}}]}]")
}

func formerFilter(exemptHost, exemptRule string) string {
	return manifest("EnvoyFilter", "edge/hostwarden-public", "labels: {app.kubernetes.io/managed-by: hostwarden}, annotations: {hostwarden.io/gateway: public}",
		"configPatches: [{match: {routeConfiguration: {vhost: {domainName: "+exemptHost+", route: {name: "+exemptRule+"}}}}, "+
			"patch: {value: {typed_per_filter_config: {envoy.filters.http.ext_authz: {disabled: true}}}}}]")
}

// upgrade carries out each plan, with an Authorino that loads at once. It returns each round's writes, and what is left.
func upgrade(manifests ...string) (rounds []string, last *Picture) {
	objects, stored := worldOf(documents(manifests...))
	for version := 2; ; version++ {
		last = New(objects, options, nil, stored)
		if len(last.plan.Steps) == 0 {
			return rounds, last
		}
		next, writes := plan.NewStored(), []string(nil)
		for _, step := range last.plan.Steps {
			delete(stored.Objects, step.ID)
			what := string(step.ID.Kind)
			if step.Want == nil {
				what = "delete " + what
			} else {
				next.Put(storeAndLoad(step, version))
			}
			if step.Delayed {
				what += " later"
			}
			writes = append(writes, what)
		}
		for _, o := range stored.Objects {
			next.Put(o)
		}
		stored, rounds = next, append(rounds, strings.Join(lists.Set(writes), ", "))
	}
}

func storeAndLoad(step plan.Step, version int) *generated.Object {
	u := must(index.Decode[unstructured.Unstructured](must(json.Marshal(step.Want.Over(step.Stored, nil)))))
	u.SetResourceVersion(strconv.Itoa(version))
	u.SetGeneration(1)
	for _, host := range must(index.Decode[generated.Object](must(u.MarshalJSON()))).Hosts {
		if strings.HasPrefix(host, "probe/") {
			u.SetGeneration(must(strconv.ParseInt(path.Base(host), 10, 64)))
		}
	}
	hosts, _, _ := unstructured.NestedStringSlice(u.Object, "spec", "hosts")
	must(0, unstructured.SetNestedStringSlice(u.Object, hosts, "status", "summary", "hostsReady"))
	return must(index.Decode[generated.Object](must(u.MarshalJSON())))
}

func TestTheOrderOfAnUpgrade(t *testing.T) {
	rounds, last := upgrade(edge, route("a/web", "x.test", ""), policy("a/web", keys), formerly("a/web", "x.test"), formerFilter("y.test", "b.y.0"))
	want := []string{"AuthConfig", "EnvoyFilter", "EnvoyFilter", "AuthorizationPolicy later", "AuthConfig later, delete EnvoyFilter later"}
	if diff := cmp.Diff(want, rounds); diff != "" {
		t.Errorf("rounds (-want +got):\n%s", diff)
	}
	if pending, changes := last.Pending(last.Sorted[0]), last.Upgrade(); pending != nil || changes != nil {
		t.Errorf("%v and %v are left", pending, changes)
	}
}

func TestAnUpgradeOpensNothingBeneathAWildcard(t *testing.T) {
	wildcard := []string{edge, route("a/all", "'*.test'", ""), policy("a/all", keys), formerly("a/all", "*.test")}
	blog := route("b/blog", "blog.test", "")
	for name, tc := range map[string]struct {
		more []string
		held bool
	}{
		"no policy":         {[]string{blog}, true},
		"a policy for some": {[]string{blog, policy("b/blog", "rules: [{paths: [/admin]}], "+keys)}, true},
		"a policy":          {[]string{blog, policy("b/blog", keys)}, false},
		"the Gateway's":     {[]string{blog, floor(keys)}, false},
		"public":            {[]string{annotatedRoute("b/blog", public, "blog.test", "")}, false},
		"exempt before":     {[]string{blog, formerFilter("blog.test", "b.blog.0")}, false},
	} {
		_, last := upgrade(slices.Concat(wildcard, tc.more)...)
		pending := last.Pending(last.Policies[nameOf("a/all")])
		if (pending != nil) != tc.held || tc.held && (pending.Reason != index.ReasonUpgrading || !strings.Contains(pending.Message, "HTTPRoute b/blog")) {
			t.Errorf("%s: got %v, want held %t", name, pending, tc.held)
		}
	}
}

func TestAnOrphanHoldsItsGatewaysUpgrade(t *testing.T) {
	_, last := upgrade(edge, route("a/web", "x.test", ""), policy("a/web", anonymous), formerly("a/web", "x.test"), formerly("b/gone", "y.test"))
	if pending := last.Pending(last.Sorted[0]); pending == nil || !strings.Contains(pending.Message, "AuthPolicy b/gone, which went with its CRD") {
		t.Errorf("got %v", pending)
	}
}

func TestUpgradeNamesTheRoutesWhoseAnswersChange(t *testing.T) {
	onHTTPS := func(manifest string) string {
		return strings.Replace(manifest, "name: public", "name: public, port: 443", 1)
	}
	objects, stored := worldOf(documents(edge,
		onHTTPS(route("a/web", "x.test", "")), policy("a/web", keys), formerly("a/web", "x.test"),
		strings.Replace(route("a/plain", "x.test", ""), "name: public", "name: public, port: 80", 1),
		route("a/redirect", "x.test", redirect),
		route("b/all", "'*.b.test'", ""), policy("b/all", keys), formerly("b/all", "*.b.test"), route("b/beneath", "x.b.test", ""),
		route("c/bad", "c.test", ""), policy("c/bad", "authScheme: {}"), formerly("c/bad", "c.test"),
		route("d/open", "d.test", ""),
	))
	got := map[string]string{}
	for _, change := range New(objects, options, nil, stored).Upgrade() {
		got[change.Route.ID()] = strings.Join(strings.Fields(change.Message)[:6], " ")
	}
	want := map[string]string{
		"a/plain": "those of its requests that the", "a/redirect": "it will need no credential, since",
		"b/beneath": "the policy of a wildcard route", "c/bad": "all its requests will be denied,",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("changes (-want +got):\n%s", diff)
	}
}

// BenchmarkPlan measures what each change costs the leader, once all is stored.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []struct{ policies, hosts int }{{100, 1}, {1000, 1}, {10000, 1}, {1400, 16}} {
		world := []string{edge}
		for i := range size.policies {
			id, hosts := fmt.Sprintf("team%d/r%d", i%50, i), ""
			for j := range size.hosts {
				hosts += fmt.Sprintf("h%d-%d.test, ", i, j)
			}
			world = append(world, route(id, hosts, ""), policy(id, keys))
		}
		_, last := upgrade(world...)
		builder := auth.Builder{Options: options, Verdicts: &auth.Verdicts{}}
		builder.Build(last.Objects)
		b.Run(fmt.Sprintf("%dx%d", size.policies, size.hosts), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				plan.Next(builder.Build(last.Objects), last.Stored, nil)
			}
		})
	}
}

func TestATighterFloorCountsOnceEveryRouteHasFollowed(t *testing.T) {
	world := []string{edge, floor(keys), annotatedRoute("a/public", public, "x.test", "")}
	_, before := upgrade(world...)
	objects, _ := worldOf(documents(append(world, floor("overrides: {from: None}, "+keys))...))
	p := New(objects, options, nil, before.Stored)
	if pending := p.Pending(p.Sorted[0]); pending == nil || pending.Reason != index.ReasonFilterNotReady {
		t.Errorf("while a route is still free, the Gateway's policy waits for %v", pending)
	}
}

func TestARouteThatChangesHandsIsNeverLeftToNobody(t *testing.T) {
	web, otherKeys := route("a/web", "x.test", ""), strings.Replace(keys, "{keys:", "{other:", 1)
	for name, tc := range map[string]struct {
		before, after []string
		first         string
	}{
		"from the Gateway's policy to its own": {[]string{floor(keys)}, []string{policy("a/web", keys)}, "AuthConfig, EnvoyFilter"},
		"to a scheme that is being edited":     {[]string{floor(keys), policy("a/web", keys)}, []string{floor(otherKeys)}, "AuthConfig"},
	} {
		_, before := upgrade(append(tc.before, edge, web)...)
		objects, _ := worldOf(documents(append(tc.after, edge, web)...))
		before.Stored.Definition = &generated.Definition{}
		var writes []string
		for _, step := range New(objects, options, nil, before.Stored).plan.Steps {
			writes = append(writes, map[bool]string{true: "delete "}[step.Want == nil]+string(step.ID.Kind))
		}
		if got := strings.Join(lists.Set(writes), ", "); got != tc.first {
			t.Errorf("%s: the first writes are %s, want %s", name, got, tc.first)
		}
	}
}

// 0.1.0 judged a whole host by its most specific AuthConfig.
func TestARouteThatPassesFromItsNeighboursPolicyToTheGatewaysIsAChange(t *testing.T) {
	floorConfig := picture(edge, floor(keys)).Wanted()[0].NamespacedName.String()
	objects, stored := worldOf(documents(edge, floor(keys), route("a/pay", "pay.test", ""), policy("a/pay", keys), formerly("a/pay", "pay.test"),
		route("b/late", "pay.test", prefix("/late")),
		manifest("AuthConfig", floorConfig, "labels: {app.kubernetes.io/managed-by: hostwarden}, annotations: {hostwarden.io/policy: edge/floor}", "hosts: ['*.test']")))
	changes := New(objects, options, nil, stored).Upgrade()
	if len(changes) != 1 || changes[0].Route.Name != "late" {
		t.Errorf("got %+v, want one change, for b/late", changes)
	}
}
