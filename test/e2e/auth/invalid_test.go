package auth

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestPolicyThatARouteMakesInvalid(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	s.route("shop", "hostnames: [a.com, b.com]")
	policy := suite.Create(t, s.policy("shop", "shop", "rules: [{hosts: [a.com, b.com]}], "+keys)).Admitted(t)
	good := objects{"a.com b.com", []string{"public [a.com a.com:* b.com b.com:*] [] []"}}
	wantCondition(t, policy, "Accepted", "Accepted")

	route := s.route("shop", "hostnames: [b.com]")
	wantCondition(t, policy, "Accepted", "Invalid", `spec.rules[0].hosts[0]: "a.com" is not served`)
	wantCondition(t, policy, "Enforced", "NotAccepted", "last good objects")
	e2e.Must(t, compareObjects(t, policy, good))

	t.Log("its objects come back, also if they went while no replica ran")
	replica.Stop()
	suite.Delete(t, configOf(t, policy))
	suite.Delete(t, senderOf(t, policy))
	e2e.Must(t, replica.Start(t.Context()))
	wantObjects(t, policy, good)

	t.Log("they follow the route to another Gateway, for the hosts that it has there")
	s.gateway("inner", anyHost)
	s.route("shop", "hostnames: [b.com]", "inner")
	wantObjects(t, policy, objects{good.Hosts, []string{"inner [b.com b.com:*] [] []"}})

	t.Log("they go with the route, and return with it")
	suite.Delete(t, route)
	wantCondition(t, policy, "Accepted", "TargetNotFound")
	wantObjects(t, policy, objects{})
	s.route("shop", "hostnames: [b.com]")
	wantObjects(t, policy, plain("b.com"))

	s.route("shop", "hostnames: [a.com, b.com]")
	wantCondition(t, policy, "Accepted", "Accepted")
	wantObjects(t, policy, good)
}

func TestWhatARouteGainsWhileItsPolicyIsInvalidIsDenied(t *testing.T) {
	serve(t)
	s := newSite(t)
	s.route("shop", "hostnames: [a.com, b.com]")
	policy := suite.Create(t, s.policy("shop", "shop", "rules: [{hosts: [a.com]}, {methods: [POST]}], "+keys)).Admitted(t)
	wantCondition(t, policy, "Accepted", "Accepted")
	s.route("shop", "hostnames: [b.com, c.com]")
	wantCondition(t, policy, "Enforced", "NotAccepted", "is denied")
	wantAnswer(t, "POST http://c.com/", "is denied")
	wantAnswer(t, "POST http://b.com/", "is checked")

	s.route("shop", "hostnames: [a.com, b.com, c.com]")
	wantCondition(t, policy, "Accepted", "Accepted")
	wantDenied(t, policy)
}

func TestPoliciesThatBypassedTheWebhook(t *testing.T) {
	s := newSite(t)
	edited, restored, bare := s.guard("edited", "a.com"), s.guard("restored", "b.com"), s.guard("bare", "d.com")
	d := serve(t)
	for _, policy := range []*unstructured.Unstructured{edited, restored, bare} {
		wantCondition(t, policy, "Accepted", "Accepted")
	}
	good := configOf(t, edited)
	e2e.Must(t, d.Remove(t.Context()))

	const misspelt = `{"spec": {"authScheme": {"authorisation": {}}, "rules": [{"methods": ["GET"]}]}}`
	e2e.Eventually(t, func() error { return suite.Patch(t, edited, misspelt).Err })
	for _, policy := range []*unstructured.Unstructured{restored, bare} {
		suite.Patch(t, policy, misspelt).Admitted(t)
		_, err := cluster.ResourceOf(suite.Dynamic, policy).Patch(t.Context(), policy.GetName(),
			types.MergePatchType, []byte(`{"status": null}`), metav1.PatchOptions{}, "status")
		e2e.Must(t, err)
	}
	suite.Delete(t, configOf(t, bare))
	suite.Patch(t, good, `{"spec": {"authentication": null}}`).Admitted(t)
	s.route("never", "hostnames: [c.com]")
	never := suite.Create(t, s.policy("never", "never", "authScheme: {}")).Admitted(t)
	heir := s.guard("the-heir", "c.com")

	replica := serve(t).Replicas[0]
	wantCondition(t, edited, "Accepted", "InvalidScheme", "spec.authScheme.authorisation")
	wantCondition(t, restored, "Accepted", "InvalidScheme")
	wantCondition(t, bare, "Enforced", "NotAccepted")
	wantCondition(t, never, "Accepted", "Invalid", "spec.authScheme.authentication")
	wantCondition(t, heir, "Accepted", "Accepted")
	wantNoWrites(t, replica, len(writes(replica)))
	e2e.Must(t, compareObjects(t, edited, plain("a.com")))
	e2e.Must(t, compareObjects(t, restored, plain("b.com")))
	e2e.Must(t, compareObjects(t, bare, plain("d.com")))
	e2e.Contains(t, fmt.Sprint(configOf(t, restored).Object["spec"]), "apiKey")
	e2e.Contains(t, fmt.Sprint(configOf(t, bare).Object["spec"]), "deny-until-the-policy-is-valid")
	e2e.Must(t, compareObjects(t, never, objects{}))
	wantDenied(t, never, plain("c.com").Rules...)
	e2e.Must(t, compareObjects(t, heir, plain("c.com")))
	repaired := configOf(t, edited)
	for _, config := range []*unstructured.Unstructured{good, repaired} {
		unstructured.RemoveNestedField(config.Object, "spec", "hosts") // they are compared above, without the probe
	}
	if diff := cmp.Diff(good.Object["spec"], repaired.Object["spec"]); diff != "" {
		t.Errorf("the last good AuthConfig (-want +got):\n%s", diff)
	}
}

func TestThePolicyThatJudgesAHostKeepsIt(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	// Within one second, the name decides which is older.
	older, holder := s.guard("a-older", "a.com"), s.guard("b-holder", "b.com")
	wantCondition(t, holder, "Enforced", "Enforced")

	s.route("a-older", "hostnames: [a.com, b.com], rules: [{matches: [{path: {type: Exact, value: /x}}]}]")
	p := wantCondition(t, older, "Accepted", "Conflicted", `host "b.com"`, s.app+"/b-holder")
	if !slices.Equal(p.Status.Hosts, []string{"a.com"}) {
		t.Errorf("status.hosts is %q, want only a.com", p.Status.Hosts)
	}
	sent := []string{"public [a.com a.com:* b.com b.com:*] [] [/x]"}
	wantObjects(t, older, objects{"a.com", sent})
	wantDenied(t, older, "public [b.com b.com:*] [] [/x]")
	wantObjects(t, holder, plain("b.com"))
	wantCondition(t, holder, "Enforced", "Enforced")

	t.Log("either may still change its scheme")
	const change = `{"spec": {"authScheme": {"authentication": {"keys": {"priority": 1}}}}}`
	suite.Patch(t, holder, change).Admitted(t)
	suite.Patch(t, older, change).Admitted(t, "is held by")
	wantCondition(t, holder, "Accepted", "Accepted")
	wantCondition(t, older, "Accepted", "Conflicted")

	t.Log("the host passes on when its holder goes")
	suite.Delete(t, holder)
	wantObjects(t, holder, objects{})
	wantObjects(t, older, objects{"a.com b.com", sent})
	wantCondition(t, older, "Enforced", "Enforced")
	wantDenied(t, older)
}

func TestATypoInTheTargetOpensNothing(t *testing.T) {
	serve(t)
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantCondition(t, policy, "Accepted", "Accepted")
	suite.Patch(t, policy, `{"spec": {"targetRef": {"name": "shpo"}}}`).Admitted(t, "until then HTTPRoute "+s.app+"/shop stays protected")
	wantCondition(t, policy, "Accepted", "TargetNotFound", "stays protected")
	e2e.Must(t, compareObjects(t, policy, plain("a.com")))
	s.route("shpo", "hostnames: [b.com]")
	wantObjects(t, policy, plain("b.com"))
}

func TestConflictsFromBeforeHostwarden(t *testing.T) {
	s := newSite(t)
	first := s.guard("a-first", "a.com")
	second := suite.Create(t, s.policy("b-second", "a-first", keys)).Admitted(t)
	s.route("c-third", "hostnames: [a.com], rules: [{matches: [{path: {type: Exact, value: /x}}]}]")
	third := suite.Create(t, s.policy("c-third", "c-third", keys)).Admitted(t)
	const thirds = "public [a.com a.com:*] [] [/x]"
	serve(t)
	wantCondition(t, second, "Accepted", "Conflicted", "already the target of AuthPolicy "+s.app+"/a-first")
	wantCondition(t, third, "Accepted", "Conflicted", s.app+"/a-first")
	wantObjects(t, first, plain("a.com"))
	wantObjects(t, second, objects{Rules: plain("a.com").Rules})
	wantObjects(t, third, objects{Rules: []string{thirds}})
	wantDenied(t, second)
	wantDenied(t, third, thirds)

	suite.Delete(t, first)
	wantObjects(t, second, plain("a.com"))
	wantCondition(t, third, "Accepted", "Conflicted", s.app+"/b-second")
}

func TestARouteOverridesOnAHostThatItsListenerNames(t *testing.T) {
	serve(t)
	s := newSite(t)
	const listener = "{name: http, protocol: HTTP, port: 80, hostname: %q, allowedRoutes: {namespaces: {from: All}}}"
	s.gateway("public", fmt.Sprintf(listener, "a.com"))
	s.route("shop", "")
	policy := suite.Create(t, s.policy("shop", "shop", keys)).Admitted(t)
	wantObjects(t, policy, plain("a.com"))
	wantCondition(t, suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t), "Accepted", "Accepted")
	wantObjects(t, policy, plain("a.com"))
}
