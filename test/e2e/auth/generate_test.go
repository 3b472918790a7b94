package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func TestHostsAndRules(t *testing.T) {
	serve(t)
	for _, tc := range []struct {
		name, route, rules string
		warnings           []string
		want               objects
	}{
		{
			"a rule with every field", "hostnames: [api.toystore.com, www.toystore.com]", "{hosts: [api.toystore.com], methods: [GET], paths: ['/toy*']}", []string{pathGap},
			objects{"api.toystore.com", []string{"public [api.toystore.com api.toystore.com:*] [GET] [/toy*]"}},
		},
		{
			"a rule without hosts", "hostnames: ['*.petstore.com']", "{hosts: [api.petstore.com], methods: [GET]}, {methods: [POST]}", nil,
			objects{"*.petstore.com", []string{"public [api.petstore.com api.petstore.com:*] [GET] []", "public [*.petstore.com *.petstore.com:80] [POST] []"}},
		},
		{
			"hosts in every rule", "hostnames: ['*.petstore.com']", "{hosts: [api.petstore.com], methods: [GET]}, {hosts: [admin.petstore.com], paths: ['/admin*']}", []string{pathGap},
			objects{"admin.petstore.com api.petstore.com", []string{
				"public [api.petstore.com api.petstore.com:*] [GET] []", "public [admin.petstore.com admin.petstore.com:*] [] [/admin*]",
			}},
		},
		{
			"exceptions and templates", "hostnames: [a.com]", "{notPaths: [/health]}, {methods: [PUT], paths: ['/{**}']}", nil,
			objects{"a.com", []string{"public [a.com a.com:*] [] [] but [/health]", "public [a.com a.com:*] [PUT] [/*]"}},
		},
		{
			"no rules", `hostnames: [a.com], rules: [{matches: [{path: {value: /cart}, headers: [{name: x, value: z}]},
				{method: PUT, path: {type: RegularExpression, value: '/v[0-9]'}}]}]`, "", nil,
			objects{"a.com", []string{"public [a.com a.com:*] [] [/cart /cart/*]", "public [a.com a.com:*] [PUT] []"}},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newSite(t)
			s.route("shop", tc.route)
			policy := suite.Create(t, s.policy("shop", "shop", "rules: ["+tc.rules+"], "+keys)).Admitted(t, tc.warnings...)
			wantObjects(t, policy, tc.want)
			if got := strings.Join(wantCondition(t, policy, "Accepted", "Accepted").Status.Hosts, " "); got != tc.want.Hosts {
				t.Errorf("status.hosts is %q, want %q", got, tc.want.Hosts)
			}
		})
	}
}

func TestObjectsAsAWhole(t *testing.T) {
	serve(t, "--auth-provider=authorino")
	s := newSite(t)
	s.route("shop", "hostnames: [a.com]")
	const scheme = `{authentication: {sso: {jwt: {issuerUrl: "https://sso.example.com/?a=<b>&c"}, priority: 1, metrics: true}},
		response: {unauthorized: {code: 403, message: {value: {big: 9007199254740993, "Ünï": [true, 1.5]}}}}}`
	policy := suite.Create(t, s.policy(strings.Repeat("long.name-", 25)+"end", "shop", "authScheme: "+scheme)).Admitted(t)
	wantObjects(t, policy, plain("a.com"))

	config, sender := configOf(t, policy), senderOf(t, policy)
	if config.GetNamespace() != s.app || sender.GetNamespace() != s.edge {
		t.Errorf("the objects are in %s and %s, want %s and %s", config.GetNamespace(), sender.GetNamespace(), s.app, s.edge)
	}
	unstructured.RemoveNestedField(config.Object, "spec", "hosts")
	want := e2e.Object(t, `{kind: Any, config: %s, sender: {action: CUSTOM, provider: {name: authorino},
		targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: public}], rules: [{to: [{operation: {hosts: [a.com, "a.com:*"], ports: ["80"]}}]}]}}`, scheme)
	if diff := cmp.Diff(want.Object, map[string]any{"kind": "Any", "config": config.Object["spec"], "sender": sender.Object["spec"]}); diff != "" {
		t.Errorf("specs (-want +got):\n%s", diff)
	}
	stored, err := suite.Get(t, policy)
	e2e.Must(t, err)
	if finalizers := stored.GetFinalizers(); finalizers != nil {
		t.Errorf("the policy has finalizers %q", finalizers)
	}
}

func TestGatewayPolicyWithARoutePolicyUnderIt(t *testing.T) {
	serve(t)
	s := newSite(t)
	s.gateway("public", `{name: a, protocol: HTTP, port: 8080, hostname: '*.a.com', allowedRoutes: {namespaces: {from: All}}},
		{name: b, protocol: HTTPS, port: 443, hostname: b.com, tls: {certificateRefs: [{name: b}]}},
		{name: c, protocol: TLS, port: 8443, hostname: c.com, tls: {mode: Passthrough}}`)
	wide := suite.Create(t, s.policy("wide", "Gateway/public", keys)).Admitted(t)
	specific := s.guard("specific", "x.a.com")
	wantObjects(t, wide, objects{"*.a.com b.com", []string{"public [*.a.com *.a.com:443 *.a.com:8080 b.com b.com:*] [] []"}})
	wantObjects(t, specific, plain("x.a.com"))
	wantCondition(t, specific, "Accepted", "Accepted")

	rules, _, _ := unstructured.NestedSlice(senderOf(t, specific).Object, "spec", "rules")
	if ports := stringsAt(rules[0].(map[string]any)["to"].([]any)[0], "operation", "ports"); !slices.Equal(ports, []string{"8080"}) {
		t.Errorf("for a route on one listener, a rule has the ports %q", ports)
	}

	// Without its flag, Authorino refuses the specific host, and tries again only if the AuthConfig changes.
	refuse := func() {
		e2e.Eventually(t, func() error {
			config := configOf(t, specific)
			probes := slices.DeleteFunc(stringsAt(config.Object, "spec", "hosts"), func(host string) bool { return host == "x.a.com" })
			err := suite.ReportConfig(t.Context(), config, false, "HostsNotLinked", probes)
			if len(probes) > 0 || config.GetAnnotations()["hostwarden.io/contested-hosts"] == "" {
				err = errors.New("the AuthConfig is still trying")
			}
			return err
		})
	}
	refuse()
	wantCondition(t, specific, "Enforced", "HostsNotReady", "--allow-superseding-host-subsets", "are denied meanwhile")
	wantDenied(t, specific, plain("x.a.com").Rules...)

	t.Log("the wildcard's AuthConfig may once have had the host, so it takes another name")
	first := configOf(t, wide).GetName()
	reportReady(t, wide, true, "Reconciled", "*.a.com", "b.com")
	e2e.Eventually(t, func() error {
		if configs := objectsOf(t, generated.AuthConfigResource(), wide); len(configs) != 1 || configs[0].GetName() == first {
			return fmt.Errorf("there are %d AuthConfigs", len(configs))
		}
		return nil
	})

	t.Log("once it has gone, the specific one tries again")
	suite.Delete(t, wide)
	wantObjects(t, wide, objects{})
	suite.PlayAuthorino(t)
	wantCondition(t, specific, "Enforced", "Enforced")
	wantDenied(t, specific)
}

func TestEnforcedFollowsAuthorino(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	policy := s.guard("shop", "a.com, b.com")
	wantCondition(t, policy, "Enforced", "HostsNotReady", "a.com, b.com")
	wantMetric(t, replica, 1, "hostwarden_authpolicies_not_enforced", `reason="HostsNotReady"`)

	reportReady(t, policy, true, "Reconciled", "a.com")
	wantCondition(t, policy, "Enforced", "HostsNotReady", "report b.com ready")
	reportReady(t, policy, true, "Reconciled", "a.com", "b.com")
	wantCondition(t, policy, "Enforced", "Enforced")
	wantMetric(t, replica, 0, "hostwarden_authpolicies_not_enforced")
	reportReady(t, policy, false, "Invalid", "a.com", "b.com")
	wantCondition(t, policy, "Enforced", "HostsNotReady", "Invalid")

	reportReady(t, policy, true, "Reconciled", "a.com", "b.com")
	wantCondition(t, policy, "Enforced", "Enforced")
	s.route("shop", "hostnames: [a.com, b.com, c.com]")
	wantCondition(t, policy, "Enforced", "HostsNotReady", "report c.com ready")

	t.Log("a report says nothing of a later scheme, until it has the host that only that revision lists")
	reportReady(t, policy, true, "Reconciled", "a.com", "b.com", "c.com")
	wantCondition(t, policy, "Enforced", "Enforced")
	suite.Patch(t, policy, `{"spec": {"authScheme": {"authentication": {"keys": {"priority": 1}}}}}`).Admitted(t)
	wantCondition(t, policy, "Enforced", "HostsNotReady", "has not loaded the current scheme")

	t.Log("if Authorino cannot load that, the earlier one must not judge")
	reportReady(t, policy, false, "Invalid")
	wantDenied(t, policy, "public [a.com a.com:*] [] []", "public [b.com b.com:*] [] []", "public [c.com c.com:*] [] []")
	suite.PlayAuthorino(t)
	wantCondition(t, policy, "Enforced", "Enforced")
	wantDenied(t, policy)
	e2e.Eventually(t, func() error {
		if hosts := stringsAt(configOf(t, policy).Object, "spec", "hosts"); len(hosts) != 3 {
			return fmt.Errorf("the AuthConfig still has the hosts %q", hosts)
		}
		return nil
	})
}

func TestExamplesWithKubectl(t *testing.T) {
	serve(t)
	const examples = "manifests/examples/auth/"
	suite.MustKubectl(t, "", "apply", "-f", examples+"toystore.yaml", "-f", examples+"policy.yaml", "-f", examples+"strip-host-port.yaml")
	suite.MustKubectl(t, "", "wait", "-f", examples+"policy.yaml", "--for=condition=Accepted")
	e2e.Contains(t, strings.Join(strings.Fields(suite.MustKubectl(t, "", "get", "authpolicies", "-n", "toystore")), " "),
		`NAME KIND TARGET HOSTS ACCEPTED ENFORCED AGE toystore HTTPRoute toystore ["api.toystore.com"] True False`)
	e2e.Contains(t, suite.MustKubectl(t, "", "explain", "authpolicy.spec.rules.paths"), "There are no regular")

	out, _ := suite.Kubectl(t.Context(), "", "apply", "-f", examples+"misspelt.yaml")
	e2e.Contains(t, out, "denied the request", `unknown field "spec.authScheme.authorisation"`)

	suite.MustKubectl(t, "", "delete", "-f", examples+"policy.yaml")
	wantObjects(t, e2e.Object(t, "{kind: AuthPolicy, metadata: {namespace: toystore, name: toystore}}"), objects{})
}
