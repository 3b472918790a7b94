package auth

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestARuleForAHostThatHasGoneIsVoid(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	s.route("shop", "hostnames: [a.com, b.com]")
	policy := suite.Create(t, s.policy("shop", "shop", "rules: [{hosts: [a.com, b.com]}], "+keys)).Admitted(t)
	wantCondition(t, policy, "Enforced", "Enforced")

	s.route("shop", "hostnames: [b.com]")
	wantCondition(t, policy, "Enforced", "RuleVoid", `spec.rules[0].hosts[0]: "a.com" is not served`)
	wantCondition(t, policy, "Accepted", "Accepted")
	wantObjects(t, policy, plain("b.com"))
	suite.Patch(t, policy, `{"spec": {"authScheme": {"authentication": {"keys": {"priority": 1}}}}}`).Admitted(t, "is not served")

	s.route("shop", "hostnames: [a.com, b.com]")
	wantCondition(t, policy, "Enforced", "Enforced")
}

func TestPoliciesThatBypassedTheWebhookDenyTheirRoutes(t *testing.T) {
	s := newSite(t)
	edited := s.guard("edited", "a.com")
	d := serve(t)
	wantQuiet(t, edited)
	e2e.Must(t, d.Remove(t.Context()))

	e2e.Eventually(t, func() error { return suite.Patch(t, edited, `{"spec": {"authScheme": {"authorisation": {}}}}`).Err })
	s.route("never", "hostnames: [c.com]")
	never := suite.Create(t, s.policy("never", "never", "rules: [{paths: [/a]}], authScheme: {}")).Admitted(t)

	replica := serve(t).Replicas[0]
	wantCondition(t, edited, "Accepted", "InvalidScheme", "spec.authScheme.authorisation")
	wantCondition(t, never, "Ready", "Invalid", "spec.authScheme.authentication")
	s.wantSettings(settings{"a.com": "denied", "c.com": "denied"})
	wantObjects(t, never, plain("c.com"))
	suite.PlayAuthorino(t)
	wantAnswer(t, "GET http://c.com/b", "is denied")
	wantAnswer(t, "GET http://a.com/", "is denied")
	e2e.Contains(t, fmt.Sprint(configOf(t, edited).Object["spec"]), "deny-until-the-policy-is-valid")

	t.Log("a new leader asks about the scheme once, and keeps the denial meanwhile")
	replica.Stop()
	since := len(writes(replica))
	e2e.Must(t, replica.Start(t.Context()))
	e2e.Eventually(t, func() error {
		if got := slices.DeleteFunc(writes(replica)[since:], func(w string) bool { return w == "PUT authpolicies" }); !slices.Equal(got, []string{"TRY authconfigs"}) {
			return fmt.Errorf("it wrote %q", got)
		}
		return nil
	})

	suite.Patch(t, edited, `{"spec": {"authScheme": {"authorisation": null}}}`).Admitted(t)
	wantCondition(t, edited, "Enforced", "Enforced")
	s.wantSettings(settings{"a.com": "edited", "c.com": "denied"})
}

func TestATypoInTheTargetOpensNothing(t *testing.T) {
	serve(t)
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantQuiet(t, policy)
	suite.Patch(t, policy, `{"spec": {"targetRef": {"name": "shpo"}}}`).Admitted(t, "until then it guards all of HTTPRoute "+s.app+"/shop")
	wantCondition(t, policy, "Accepted", "TargetNotFound", "until then")
	e2e.Must(t, compareObjects(t, policy, plain("a.com")))
	s.wantSettings(settings{"a.com": "shop"})
	s.route("shpo", "hostnames: [b.com]")
	wantObjects(t, policy, plain("b.com"))
	s.wantSettings(settings{"b.com": "shop"})
}

func TestTwoPoliciesOnOneTargetFromBeforeHostwarden(t *testing.T) {
	s := newSite(t)
	// Within one second, the name decides which is older.
	first := s.guard("a-first", "a.com")
	second := suite.Create(t, s.policy("b-second", "a-first", keys)).Admitted(t)
	serve(t)
	p := wantCondition(t, second, "Accepted", "Conflicted", "already the target of AuthPolicy "+s.app+"/a-first")
	if !slices.Equal(p.Status.ConflictsWith, []string{s.app + "/a-first"}) || p.Status.Hosts != nil {
		t.Errorf("the status is %+v", p.Status)
	}
	wantObjects(t, second, objects{keyAlone, plain("a.com").Rules})
	s.wantSettings(settings{"a.com": "a-first"})

	suite.Delete(t, first)
	wantObjects(t, second, plain("a.com"))
	s.wantSettings(settings{"a.com": "b-second"})
}
