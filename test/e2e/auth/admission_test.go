package auth

import (
	"strings"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestRefusals(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	s.route("shop", "hostnames: [a.com]")
	s.route("hostless", "")
	s.route("twin", "hostnames: [held.com]")
	wantQuiet(t, s.guard("holder", "held.com"))
	before := len(writes(replica))

	const anonymous = "authentication: {all: {anonymous: {}}}"
	for _, tc := range []struct {
		target, spec string
		want         []string
	}{
		{"shop", "authScheme: {hosts: [a.com], " + anonymous + "}", []string{"spec.authScheme.hosts", "spec.rules[].hosts"}},
		{"shop", "authScheme: {}", []string{"spec.authScheme.authentication", "anonymous: {}"}},
		{"shop", "authScheme: {authentication: {keys: null}}", []string{`spec.authScheme.authentication["keys"]`}},
		{"shop", "authScheme: {identity: [], " + anonymous + "}", []string{"spec.authScheme.identity"}},
		{"shop", "authScheme: {authorisation: {}, " + anonymous + "}", []string{`unknown field "spec.authScheme.authorisation"`, "correct or remove it"}},
		{"absent", "authScheme: {authentication: {k: {apiKey: {selector: {matchLabel: {a: b}}}}}}", []string{"spec.authScheme.authentication.k.apiKey.selector.matchLabel"}},
		{"shop", "authScheme: {authentication: {k: {apiKey: {}}}}", []string{"spec.authScheme.authentication.k.apiKey.selector: Required value"}},
		{"shop", "authScheme: {authentication: {k: {anonymous: {}, priority: high}}}", []string{"spec.authScheme.authentication.k.priority: must be of type integer"}},
		{"shop", "rules: [{}, {hosts: [a.com, b.com]}], " + keys, []string{`spec.rules[1].hosts[1]: "b.com" is not served`, "whose hosts are a.com"}},
		{"shop", "rules: [{paths: ['/a/*/b']}], " + keys, []string{"spec.rules[0].paths[0]", "{*}"}},
		{"shop", "rules: [{methods: [get]}], " + keys, []string{"spec.rules[0].methods[0]", `write "GET"`}},
		{"shop", "authScheme: {when: [{patternRef: a}], " + anonymous + "}", []string{"spec.authScheme.when[0].patternRef"}},
		{"shop", "rules: [{paths: ['/a//{*}']}], " + keys, []string{"spec.rules[0].paths[0]", "empty segment"}},
		{"holder", keys, []string{"spec.targetRef", "already the target of AuthPolicy " + s.app + "/holder"}},
		{"shop", "authScheme: {response: {success: {dynamicMetadata: {hostwarden: {}}}}, " + anonymous + "}", []string{"hostwarden adds an item"}},
		{"hostless", keys, []string{"spec.targetRef", "--allow-catch-all-host"}},
		{"Gateway/public", keys, []string{"spec.targetRef", "--allow-catch-all-host"}},
	} {
		t.Run(tc.want[0], func(t *testing.T) { suite.Create(t, s.policy("new", tc.target, tc.spec)).Refused(t, tc.want...) })
	}
	for _, write := range writes(replica)[before:] {
		if write != "TRY authconfigs" {
			t.Errorf("a refusal led to %s", write)
		}
	}
	suite.Create(t, s.policy("new", "twin", keys)).Admitted(t)
}

func TestCatchAllHostWithItsFlag(t *testing.T) {
	serve(t, "--allow-catch-all-host")
	s := newSite(t)
	policy := suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t)
	wantObjects(t, policy, objects{"*", []string{"public [*] [] []"}})
}

func TestTargetThatComesLater(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	policy := suite.Create(t, s.policy("shop", "shop", keys)).Admitted(t, "does not exist")
	wantCondition(t, policy, "Accepted", "TargetNotFound")
	wantMetric(t, replica, 1, "hostwarden_authpolicies_not_accepted", `reason="TargetNotFound"`)
	s.route("shop", "hostnames: [a.com]", "later", "no/such name")
	wantCondition(t, policy, "Accepted", "TargetNotAttached")
	wantObjects(t, policy, objects{})
	s.gateway("later", anyHost)
	wantObjects(t, policy, objects{"a.com", []string{"later [a.com a.com:*] [] []"}})
	wantMetric(t, replica, 0, "hostwarden_authpolicies_not_accepted")
}

func TestInvalidPolicyCanBeLabelledAndDeleted(t *testing.T) {
	s := newSite(t)
	policy := suite.Create(t, s.policy("shop", "shop", "authScheme: {}")).Admitted(t)
	serve(t)
	suite.Patch(t, policy, `{"metadata": {"labels": {"team": "a"}}}`).Admitted(t)
	suite.Patch(t, policy, `{"spec": {"rules": [{}]}}`).Refused(t, "spec.authScheme.authentication")
	suite.Delete(t, policy)
}

func TestAdmissionDoesNotTrustALaggingCache(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	first := s.guard("shop", "a.com")
	wantCondition(t, first, "Accepted", "Accepted")
	defer replica.API.Freeze("httproutes")()
	defer replica.API.Freeze("authpolicies")()

	s.route("shop", "hostnames: [a.com, b.com]")
	suite.Delete(t, first)
	suite.Create(t, s.policy("second", "shop", "rules: [{hosts: [a.com, b.com]}], "+keys)).Admitted(t)
}

func TestSchemeStaysOutOfTheLog(t *testing.T) {
	const token = "s3cr3t-t0ken"
	d := serve(t, "-v=10")
	s := newSite(t)
	s.route("shop", "hostnames: [a.com]")
	scheme := func(operator string) string {
		return "authScheme: {authentication: {all: {anonymous: {}}}, when: [{selector: x, operator: " + operator + ", value: " + token + "}]}"
	}
	suite.Create(t, s.policy("shop", "shop", scheme(token))).Refused(t, "spec.authScheme.when[0].operator", "supported values")
	wantCondition(t, suite.Create(t, s.policy("shop", "shop", scheme("eq"))).Admitted(t, "spec.authScheme.when"), "Accepted", "Accepted")
	e2e.Contains(t, d.Log(), "Wrote generated object", "Request Body")
	for line := range strings.Lines(d.Log()) {
		if strings.Contains(line, token) {
			t.Errorf("the log has: %s", line)
		}
	}
}

func TestNoTeamCanFreezeAGateway(t *testing.T) {
	const (
		api      = "{apiVersion: gateway.networking.k8s.io/v1, metadata: {namespace: %s, name: new}, "
		route    = api + "kind: HTTPRoute, spec: {parentRefs: [{namespace: %s, name: public}], hostnames: [api.corp.test], rules: [%s]}}"
		set      = api + "kind: ListenerSet, spec: {parentRef: {namespace: %s, name: public}, listeners: [%s]}}"
		badMatch = "{matches: [{path: {type: RegularExpression, value: '/(?!x)'}}]}"
	)
	d := serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	s.sharedGateway()
	other := s.team()
	s.route("shop", "hostnames: [api.corp.test], rules: [{name: main}]")
	policy := suite.Create(t, s.policy("shop", "shop", keys)).Admitted(t)
	wantCondition(t, policy, "Enforced", "Enforced")

	refusedSoon(t, e2e.Object(t, route, other.app, s.edge, badMatch), "spec.rules[0].matches[0].path", "RE2")
	refusedSoon(t, e2e.Object(t, route, other.app, s.edge, "{name: a.shop.0}"), "spec.rules[0].name", "Istio gives")
	refusedSoon(t, e2e.Object(t, route, other.app, s.edge, "{name: main}"), "HTTPRoute "+s.app+"/shop has a rule named")
	refusedSoon(t, e2e.Object(t, set, other.app, s.edge, wildcard), "repeats the port 80", "Gateway "+s.edge+"/public")

	t.Log("what is stored while no replica runs is named, and can be edited")
	d.Replicas[0].Stop()
	frozen := other.apply(route, other.app, s.edge, badMatch)
	e2e.Must(t, d.Replicas[0].Start(t.Context()))
	wantCondition(t, policy, "Enforced", "GatewayFrozen", "HTTPRoute "+other.app+"/new")
	suite.Patch(t, frozen, `{"spec": {"hostnames": ["blog.corp.test"]}}`).Admitted(t)
	suite.Delete(t, frozen)
	wantCondition(t, policy, "Enforced", "Enforced")
}
