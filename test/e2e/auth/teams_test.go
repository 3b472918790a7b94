package auth

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

const (
	anonymous = "authScheme: {authentication: {everyone: {anonymous: {}}}}"
	wildcard  = "{name: http, protocol: HTTP, port: 80, hostname: '*.corp.test', allowedRoutes: {namespaces: {from: All}}}"
	onAPI     = "public [api.corp.test api.corp.test:*] [] "
)

// team returns another namespace for routes on the site's Gateway.
func (s site) team() site {
	other := newSite(s.t)
	other.edge = s.edge
	return other
}

// path stores a route for one path prefix of api.corp.test.
func (s site) path(name, prefix string) {
	s.t.Helper()
	s.route(name, "hostnames: [api.corp.test], rules: [{matches: [{path: {value: "+prefix+"}}]}]")
}

// platform returns a site whose Gateway has a wildcard listener and a policy.
func platform(t *testing.T) (site, *unstructured.Unstructured) {
	s := newSite(t)
	s.gateway("public", wildcard)
	policy := suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t)
	wantCondition(t, policy, "Accepted", "Accepted")
	return s, policy
}

// refusedSoon waits for the caches to show another team's object. A dry run stores nothing meanwhile.
func refusedSoon(t *testing.T, policy *unstructured.Unstructured, texts ...string) {
	t.Helper()
	var out string
	e2e.Eventually(t, func() error {
		raw, err := policy.MarshalJSON()
		e2e.Must(t, err)
		if out, err = suite.Kubectl(t.Context(), string(raw), "create", "--dry-run=server", "-f", "-"); err == nil {
			return fmt.Errorf("%s is admitted", policy.GetName())
		}
		return nil
	})
	e2e.Contains(t, out, texts...)
}

// command runs hostwarden against the cluster, and returns what it printed, whatever its exit code.
func command(t *testing.T, args ...string) string {
	binary, err := tools.Hostwarden(t.Context())
	e2e.Must(t, err)
	out, _ := tools.Run(t.Context(), "", nil, binary, append(args, "--kubeconfig", suite.Kubeconfig)...)
	return out
}

func wantEvent(t *testing.T, on *unstructured.Unstructured, reason string) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if out := suite.MustKubectl(t, "", "get", "events", "-n", on.GetNamespace(), "--field-selector", "involvedObject.name="+on.GetName()); !strings.Contains(out, reason) {
			return fmt.Errorf("the Events of %s are: %s", on.GetName(), out)
		}
		return nil
	})
}

// sharedGateway lets every namespace add ListenerSets to the site's Gateway.
func (s site) sharedGateway() {
	s.apply(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {namespace: %s, name: public},
		spec: {gatewayClassName: istio, listeners: [%s], allowedListeners: {namespaces: {from: All}}}}`, s.edge, wildcard)
}

func TestTwoGatewaysJudgeOneHostDifferently(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	shop, tenant := newSite(t), newSite(t)
	first := shop.guard("first", "a.com")
	wantObjects(t, first, plain("a.com"))
	second := tenant.guard("second", "a.com")
	for _, policy := range []*unstructured.Unstructured{first, second} {
		wantObjects(t, policy, objects{keyAlone, plain("a.com").Rules})
		wantCondition(t, policy, "Enforced", "Enforced")
	}
	shop.wantSettings(settings{"a.com": "first"})
	tenant.wantSettings(settings{"a.com": "second"})
	suite.Delete(t, first)
	wantObjects(t, second, plain("a.com"))
}

func TestOnlyListedGatewaysCount(t *testing.T) {
	s := newSite(t)
	serve(t, "--auth-gateways=elsewhere,"+s.edge+"/public")
	s.gateway("own", anyHost)
	s.route("shop", "hostnames: [a.com]", "public", "own")
	policy := suite.Create(t, s.policy("shop", "shop", keys)).Admitted(t, s.edge+"/own is not among")
	wantObjects(t, policy, plain("a.com"))
}

func TestAGatewaysPolicyAsAFloor(t *testing.T) {
	serve(t)
	s, all := platform(t)
	s.path("probe", "/health")
	probe := suite.Create(t, s.policy("probe", "probe", anonymous)).Admitted(t)
	ancestors := wantCondition(t, probe, "Accepted", "Accepted").Status.Ancestors
	if len(ancestors) != 1 || ancestors[0].AncestorRef.Namespace != s.edge || ancestors[0].AncestorRef.Name != "public" || len(ancestors[0].Conditions) != 2 {
		t.Errorf("status.ancestors is %+v", ancestors)
	}

	suite.Patch(t, all, `{"spec": {"overrides": {"from": "Selector", "selector": {"matchLabels": {"own-auth": "yes"}}}}}`).Admitted(t, s.app+"/probe")
	wantCondition(t, probe, "Accepted", "Overridden", s.edge+"/all")
	wantObjects(t, probe, objects{keyAlone, []string{onAPI + "[/health /health/*]"}})
	s.wantSettings(settings{"table": "all", "api.corp.test": "all"})
	s.route("other", "hostnames: [other.corp.test]")
	suite.Create(t, s.policy("other", "other", anonymous)).Refused(t, "does not let namespace "+s.app+" override it")

	s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {own-auth: 'yes'}}}", s.app)
	wantCondition(t, probe, "Accepted", "Accepted")
}

func TestAGatewaysPolicyCanAskForSomeCredential(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s, all := platform(t)
	s.path("probe", "/health")
	probe := suite.Create(t, s.policy("probe", "probe", anonymous)).Admitted(t)
	wantCondition(t, probe, "Enforced", "Enforced")

	const refusal = "refuses a scheme that may need no credential"
	suite.Patch(t, all, `{"spec": {"overrides": {"anonymous": "Refused"}}}`).Admitted(t, s.app+"/probe")
	wantCondition(t, probe, "Accepted", "Overridden", refusal)
	wantAnswer(t, "GET http://api.corp.test/health", "judged by AuthPolicy "+s.edge+"/all")

	own := s.guard("shop", "shop.corp.test")
	wantCondition(t, own, "Enforced", "Enforced")
	suite.Patch(t, own, `{"spec": {"authScheme": {"authentication": {"everyone": {"anonymous": {}}}}}}`).Refused(t, refusal)
	suite.Patch(t, own, `{"spec": {"authScheme": {"when": [{"predicate": "false"}]}}}`).Refused(t, refusal)
}

func TestAGatewaysPolicyCanAskForItsIssuers(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s, all := platform(t)
	madeUp := s.guard("shop", "shop.corp.test")
	wantCondition(t, madeUp, "Enforced", "Enforced")

	const refusal = "takes only JWTs from https://sso.corp.test"
	suite.Patch(t, all, `{"spec": {"overrides": {"issuers": ["https://sso.corp.test"]}}}`).Admitted(t, s.app+"/shop")
	wantCondition(t, madeUp, "Accepted", "Overridden", refusal)
	s.wantSettings(settings{"table": "all", "shop.corp.test": "all"})

	const trusting = `{"spec": {"authScheme": {"authentication": {"keys": null, "sso": {"jwt": {"issuerUrl": %q}}}}}}`
	suite.Patch(t, madeUp, fmt.Sprintf(trusting, "https://sso.corp.test")).Admitted(t)
	wantCondition(t, madeUp, "Enforced", "Enforced")
	s.wantSettings(settings{"table": "all", "shop.corp.test": "shop"})
	suite.Patch(t, madeUp, fmt.Sprintf(trusting, "https://accounts.example")).Refused(t, refusal)
}

func TestGRPCRoutesAndListenerSets(t *testing.T) {
	serve(t)
	s := newSite(t)
	const api = "{apiVersion: gateway.networking.k8s.io/v1, "
	s.sharedGateway()
	all := suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t)
	set := s.apply(api+`kind: ListenerSet, metadata: {namespace: %s, name: extra}, spec: {parentRef: {namespace: %s, name: public},
		listeners: [{name: http, protocol: HTTP, port: 80, hostname: '*.extra.test'}]}}`, s.app, s.edge)
	wantObjects(t, all, objects{"*.corp.test *.extra.test", []string{"public [*.corp.test *.extra.test] [] []"}})

	s.apply(api+`kind: GRPCRoute, metadata: {namespace: %s, name: rpc}, spec: {parentRefs: [{kind: ListenerSet, name: extra}], hostnames: [rpc.extra.test],
		rules: [{matches: [{method: {service: shop.Cart}}, {method: {service: shop.Admin, method: Reset}}]}]}}`, s.app)
	policy := s.policy("rpc", "rpc", keys)
	e2e.Must(t, unstructured.SetNestedField(policy.Object, "GRPCRoute", "spec", "targetRef", "kind"))
	suite.Create(t, policy).Admitted(t)
	wantObjects(t, policy, objects{"rpc.extra.test", []string{"public [rpc.extra.test rpc.extra.test:*] [] [/shop.Admin/Reset /shop.Cart /shop.Cart/*]"}})

	suite.Delete(t, set)
	wantCondition(t, policy, "Accepted", "TargetNotAttached")
	wantObjects(t, all, objects{"*.corp.test", []string{"public [*.corp.test] [] []"}})
}

func TestARenamedPolicyTakesOver(t *testing.T) {
	replica := serve(t).Replicas[0]
	suite.PlayAuthorino(t)
	s := newSite(t)
	old := s.guard("shop", "a.com")
	wantCondition(t, old, "Enforced", "Enforced")
	// Within one second, the name decides which is older.
	renamed := s.policy("web", "shop", keys)
	suite.Create(t, renamed).Refused(t, "hostwarden.io/handover=shop")

	renamed.SetAnnotations(map[string]string{"hostwarden.io/handover": "shop"})
	since := len(writes(replica))
	suite.Create(t, renamed).Admitted(t, "takes over")
	wantCondition(t, renamed, "Accepted", "Conflicted")
	wantObjects(t, renamed, objects{keyAlone, plain("a.com").Rules})
	suite.Delete(t, old)
	wantObjects(t, old, objects{})
	wantObjects(t, renamed, plain("a.com"))
	wantCondition(t, renamed, "Enforced", "Enforced")
	got := writes(replica)[since:]
	if slices.Contains(got, "DELETE envoyfilters") {
		t.Errorf("for a moment the host had no lock: %q", got)
	}
}

func TestAuditReportsARenamedCopy(t *testing.T) {
	serve(t)
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantObjects(t, policy, plain("a.com"))
	copied := configOf(t, policy)
	copied.SetName("copy")
	copied.SetResourceVersion("")
	suite.Create(t, copied).Admitted(t)
	e2e.Contains(t, command(t, "audit"), "AuthConfig "+s.app+"/copy: it has hostwarden's label under a name")
}
