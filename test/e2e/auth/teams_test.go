package auth

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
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
func (s site) path(name, prefix string) *unstructured.Unstructured {
	s.t.Helper()
	return s.route(name, "hostnames: [api.corp.test], rules: [{matches: [{path: {value: "+prefix+"}}]}]")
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

func TestAPolicyDoesNotJudgeAnotherTeamsRoute(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	health, all := platform(t)
	admin := health.team()
	health.path("probe", "/health")
	console := admin.path("console", "/admin")
	refusedSoon(t, health.policy("probe", "probe", anonymous), "HTTPRoute "+admin.app+"/console")

	t.Log("without that route it is admitted at once, and the route then comes back")
	suite.Delete(t, console)
	probe := suite.Create(t, health.policy("probe", "probe", anonymous)).Admitted(t)
	wantCondition(t, probe, "Enforced", "Enforced")
	console = admin.path("console", "/admin")
	wantDenied(t, probe, onAPI+"[/admin /admin/*]")
	wantCondition(t, probe, "Accepted", "Conflicted", admin.app+"/console", "are denied")
	wantCondition(t, all, "Enforced", "Shadowed", admin.app+"/console", health.app+"/probe")
	wantEvent(t, probe, "Shadowed")
	wantEvent(t, all, "Shadowed")
	e2e.Contains(t, command(t, "audit"), "AuthPolicy "+health.app+"/probe: it is not accepted", "AuthPolicy "+health.edge+"/all: it is not enforced: Shadowed")
	e2e.Contains(t, command(t, "explain", "request", "GET", "http://api.corp.test/admin"), "is denied", "served by HTTPRoute "+admin.app+"/console")
	e2e.Contains(t, command(t, "explain", "request", "GET", "http://api.corp.test/health"), "is checked, but anonymously")

	suite.Delete(t, console)
	wantDenied(t, probe)
	wantCondition(t, all, "Enforced", "Enforced")
}

func TestATeamsOwnGatewayTakesNoHost(t *testing.T) {
	serve(t)
	shop, tenant := newSite(t), newSite(t)
	shop.route("apps", "hostnames: ['*.corp.test']")
	apps := suite.Create(t, shop.policy("apps", "apps", keys)).Admitted(t)
	wantCondition(t, apps, "Accepted", "Accepted")

	t.Log("the policy comes first, and its Gateway afterwards")
	own := suite.Create(t, tenant.policy("own", "Gateway/later", anonymous)).Admitted(t, "does not exist")
	tenant.gateway("later", "{name: http, protocol: HTTP, port: 80, hostname: admin.corp.test}")
	wantCondition(t, own, "Accepted", "Conflicted", shop.app+"/apps")
	wantObjects(t, own, objects{Rules: []string{"later [admin.corp.test admin.corp.test:*] [] []"}})
	wantCondition(t, apps, "Accepted", "Accepted", tenant.edge+"/own asks for host")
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
	wantObjects(t, probe, objects{Rules: []string{onAPI + "[/health /health/*]"}})
	wantDenied(t, probe)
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

func TestGRPCRoutesAndListenerSets(t *testing.T) {
	serve(t)
	s := newSite(t)
	const api = "{apiVersion: gateway.networking.k8s.io/v1, "
	s.apply(api+"kind: Gateway, metadata: {namespace: %s, name: public}, spec: {gatewayClassName: istio, listeners: [%s], allowedListeners: {namespaces: {from: All}}}}", s.edge, wildcard)
	all := suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t)
	set := s.apply(api+`kind: ListenerSet, metadata: {namespace: %s, name: extra}, spec: {parentRef: {namespace: %s, name: public},
		listeners: [{name: http, protocol: HTTP, port: 80, hostname: '*.extra.test'}]}}`, s.app, s.edge)
	wantObjects(t, all, objects{"*.corp.test *.extra.test", []string{"public [*.corp.test *.corp.test:80 *.extra.test *.extra.test:80] [] []"}})

	s.apply(api+`kind: GRPCRoute, metadata: {namespace: %s, name: rpc}, spec: {parentRefs: [{kind: ListenerSet, name: extra}], hostnames: [rpc.extra.test],
		rules: [{matches: [{method: {service: shop.Cart}}, {method: {service: shop.Admin, method: Reset}}]}]}}`, s.app)
	policy := s.policy("rpc", "rpc", keys)
	e2e.Must(t, unstructured.SetNestedField(policy.Object, "GRPCRoute", "spec", "targetRef", "kind"))
	suite.Create(t, policy).Admitted(t)
	wantObjects(t, policy, objects{"rpc.extra.test", []string{"public [rpc.extra.test rpc.extra.test:*] [] [/shop.Admin/Reset /shop.Cart /shop.Cart/*]"}})

	suite.Delete(t, set)
	wantCondition(t, policy, "Accepted", "TargetNotAttached")
	wantObjects(t, all, objects{"*.corp.test", []string{"public [*.corp.test *.corp.test:80] [] []"}})
}

func TestAListenerSetWithoutAHostnameIsDenied(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s := newSite(t)
	const api = "{apiVersion: gateway.networking.k8s.io/v1, "
	s.apply(api+"kind: Gateway, metadata: {namespace: %s, name: public}, spec: {gatewayClassName: istio, listeners: [%s], allowedListeners: {namespaces: {from: All}}}}", s.edge, wildcard)
	all := suite.Create(t, s.policy("all", "Gateway/public", keys)).Admitted(t)
	wantCondition(t, all, "Enforced", "Enforced")

	const set = api + "kind: ListenerSet, metadata: {namespace: %s, name: extra}, spec: {parentRef: {namespace: %s, name: public}, listeners: [{name: http, protocol: HTTP, port: 80%s}]}}"
	s.apply(set, s.app, s.edge, "")
	wantCondition(t, all, "Enforced", "ListenerUncovered", s.app+"/extra", "without a hostname")
	wantCondition(t, all, "Accepted", "Accepted")
	wantDenied(t, all, "public [*] [] []")
	wantObjects(t, all, objects{"*.corp.test", []string{"public [*.corp.test *.corp.test:80] [] []"}})

	covered := s.apply(set, s.app, s.edge, ", hostname: extra.test")
	wantCondition(t, all, "Enforced", "Enforced")
	wantDenied(t, all)
	wantObjects(t, all, objects{"*.corp.test extra.test", []string{"public [*.corp.test *.corp.test:80 extra.test extra.test:*] [] []"}})
	suite.Delete(t, covered)
}

func TestGrantsHoldForPolicies(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	squatter := newSite(t)
	owner := squatter.team()
	squatter.path("first", "/first")
	first := suite.Create(t, squatter.policy("first", "first", anonymous)).Admitted(t)
	wantCondition(t, first, "Enforced", "Enforced")

	grant := owner.apply("{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: %s}, spec: {domain: corp.test, namespaces: [%[1]s]}}", owner.app)
	t.Cleanup(func() { suite.Delete(t, grant) })
	squatter.route("second", "hostnames: [www.corp.test]")
	refusedSoon(t, squatter.policy("second", "second", anonymous), "DomainGrant "+owner.app)
	suite.Patch(t, first, `{"spec": {"authScheme": {"authentication": {"everyone": {"priority": 1}}}}}`).Admitted(t)
	wantCondition(t, first, "Enforced", "Enforced")

	owner.path("shop", "/shop")
	shop := suite.Create(t, owner.policy("shop", "shop", keys)).Admitted(t, squatter.app+"/first")
	wantCondition(t, shop, "Enforced", "Enforced")
	wantCondition(t, first, "Accepted", "NotGranted")
	wantDenied(t, first, onAPI+"[/first /first/*]")
	wantObjects(t, first, objects{})
}

func TestARenamedPolicyTakesOver(t *testing.T) {
	replica := serve(t).Replicas[0]
	suite.PlayAuthorino(t)
	s := newSite(t)
	old := s.guard("shop", "a.com")
	wantCondition(t, old, "Enforced", "Enforced")
	renamed := s.policy("renamed", "shop", keys)
	suite.Create(t, renamed).Refused(t, "hostwarden.io/handover=shop")

	renamed.SetAnnotations(map[string]string{"hostwarden.io/handover": "shop"})
	since := len(writes(replica))
	suite.Create(t, renamed).Admitted(t, "takes over")
	wantCondition(t, renamed, "Accepted", "Conflicted")
	suite.Delete(t, old)
	wantObjects(t, old, objects{})
	wantObjects(t, renamed, plain("a.com"))
	wantCondition(t, renamed, "Enforced", "Enforced")
	got := writes(replica)[since:]
	for _, resource := range []string{"authconfigs", "authorizationpolicies"} {
		if made := slices.Index(got, "POST "+resource); made < 0 || made > slices.Index(got, "DELETE "+resource) {
			t.Errorf("for a moment there were no %s: %q", resource, got)
		}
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

func TestCommandsRecoverALostStatus(t *testing.T) {
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	d := serveWith(t, cluster.Options{Features: "auth"})
	wantCondition(t, policy, "Accepted", "Accepted")
	e2e.Must(t, d.Remove(context.Background()))
	suite.Patch(t, policy, `{"spec": {"authScheme": {"authentication": null}}}`).Admitted(t)
	patchStatus(t, policy, `{"status": null}`)
	e2e.Contains(t, command(t, "explain", "request", "GET", "http://a.com/"), "is checked", "status.lastGood", "authenticates by apiKey")
}
