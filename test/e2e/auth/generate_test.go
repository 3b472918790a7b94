package auth

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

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
			objects{"*.petstore.com", []string{"public [api.petstore.com api.petstore.com:*] [GET] []", "public [*.petstore.com] [POST] []"}},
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
	key := generated.LookupKey(types.NamespacedName{Namespace: s.app, Name: policy.GetName()})
	if stamp, _, _ := unstructured.NestedString(config.Object, "spec", "response", "success", "dynamicMetadata", "hostwarden", "plain", "value"); stamp != key {
		t.Errorf("the stamp is %q, want %q", stamp, key)
	}
	for _, added := range []string{"hosts", "authorization", "authentication.sso.when", "response.success"} {
		unstructured.RemoveNestedField(config.Object["spec"].(map[string]any), strings.Split(added, ".")...)
	}
	want := e2e.Object(t, `{kind: Any, config: %s, sender: {action: CUSTOM, provider: {name: authorino},
		targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: public}], rules: [{to: [{operation: {hosts: [a.com, "a.com:*"]}}]}]}}`, scheme)
	if diff := cmp.Diff(want.Object, map[string]any{"kind": "Any", "config": config.Object["spec"], "sender": sender.Object["spec"]}); diff != "" {
		t.Errorf("specs (-want +got):\n%s", diff)
	}
	stored, err := suite.Get(t, policy)
	e2e.Must(t, err)
	if finalizers := stored.GetFinalizers(); finalizers != nil {
		t.Errorf("the policy has finalizers %q", finalizers)
	}
}

func TestEnforcedFollowsAuthorino(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantQuiet(t, policy)
	wantCondition(t, policy, "Ready", "HostsNotReady")
	wantMetric(t, replica, 1, "hostwarden_authpolicies_not_enforced", `reason="HostsNotReady"`)

	t.Log("the lookup key is enough, also if another AuthConfig has the host")
	key := generated.LookupKey(types.NamespacedName{Namespace: s.app, Name: "shop"})
	e2e.Must(t, suite.ReportConfig(t.Context(), configOf(t, policy), false, "HostsNotLinked", []string{key}))
	wantCondition(t, policy, "Enforced", "Enforced")
	if p := wantCondition(t, policy, "Ready", "Ready"); p.Status.ObservedGeneration != p.Generation {
		t.Errorf("status.observedGeneration is %d, want %d", p.Status.ObservedGeneration, p.Generation)
	}
	wantMetric(t, replica, 0, "hostwarden_authpolicies_not_enforced")

	t.Log("a report says nothing of a later scheme, until it has the host that only that revision lists")
	suite.Patch(t, policy, `{"spec": {"authScheme": {"authentication": {"keys": {"priority": 1}}}}}`).Admitted(t)
	wantQuiet(t, policy)

	t.Log("if Authorino cannot load that, the earlier one must not judge, also while Authorino tries again")
	report(t, policy, "Invalid")
	wantCondition(t, policy, "Enforced", "HostsNotReady", "cannot load", "Invalid")
	s.wantSettings(settings{"a.com": "denied"})
	report(t, policy, "Reconciling")
	wantQuiet(t, policy)
	s.wantSettings(settings{"a.com": "denied"})
	report(t, policy, "")
	wantCondition(t, policy, "Enforced", "Enforced")
	s.wantSettings(settings{"a.com": "shop"})
}

func TestAPolicyWithNoStatusYetIsNotCurrentToFlux(t *testing.T) {
	policy := newSite(t).guard("shop", "a.com")
	if observed, has, _ := unstructured.NestedInt64(policy.Object, "status", "observedGeneration"); !has || observed == policy.GetGeneration() {
		t.Errorf("the new policy is %v", policy.Object)
	}
}

func TestExamplesWithKubectl(t *testing.T) {
	serve(t)
	const examples = "manifests/examples/auth/"
	suite.MustKubectl(t, "", "apply", "-f", examples+"toystore.yaml", "-f", examples+"policy.yaml")
	suite.MustKubectl(t, "", "wait", "-f", examples+"policy.yaml", "--for=condition=Accepted")
	e2e.Contains(t, strings.Join(strings.Fields(suite.MustKubectl(t, "", "get", "authpolicies", "-n", "toystore")), " "),
		`NAME KIND TARGET HOSTS ACCEPTED ENFORCED AGE toystore HTTPRoute toystore ["api.toystore.com"] True False`)
	e2e.Contains(t, suite.MustKubectl(t, "", "explain", "authpolicy.spec.rules.paths"), "There are no regular")

	out, _ := suite.Kubectl(t.Context(), "", "apply", "-f", examples+"misspelt.yaml")
	e2e.Contains(t, out, "denied the request", `unknown field "spec.authScheme.authorisation"`)

	suite.MustKubectl(t, "", "delete", "-f", examples+"policy.yaml")
	wantObjects(t, e2e.Object(t, "{kind: AuthPolicy, metadata: {namespace: toystore, name: toystore}}"), objects{})
}
