package auth

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// quiet is how long a test watches for what must not happen.
const quiet = 500 * time.Millisecond

func wantNoWrites(t *testing.T, replica *cluster.Replica, since int) {
	t.Helper()
	e2e.Consistently(t, quiet, func() error {
		if got := writes(replica)[since:]; len(got) > 0 {
			return fmt.Errorf("wrote %q", got)
		}
		return nil
	})
}

func TestChangesAreFollowed(t *testing.T) {
	serve(t)
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantObjects(t, policy, plain("a.com"))

	t.Log("the route joins a Gateway that admits by label, and has no effect on it until it has the label")
	const byLabel = "{name: http, protocol: HTTP, port: 80, hostname: %s, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {Tier: inner}}}}}"
	s.gateway("inner", fmt.Sprintf(byLabel, "x.b.com"))
	s.route("shop", "hostnames: [c.com, '*.b.com']", "public", "inner")
	const onPublic = "public [*.b.com c.com c.com:*] [] []"
	wantObjects(t, policy, objects{"*.b.com c.com", []string{onPublic}})
	namespace := s.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {Tier: inner}}}", s.app)
	wantObjects(t, policy, objects{"*.b.com c.com x.b.com", []string{onPublic, "inner [x.b.com x.b.com:*] [] []"}})

	t.Log("a listener changes")
	s.gateway("inner", fmt.Sprintf(byLabel, "y.b.com"))
	wantObjects(t, policy, objects{"*.b.com c.com y.b.com", []string{onPublic, "inner [y.b.com y.b.com:*] [] []"}})

	t.Log("the route leaves a Gateway, and the policy changes")
	s.route("shop", "hostnames: [c.com, '*.b.com']", "inner")
	suite.Patch(t, policy, `{"spec": {"rules": [{"methods": ["PUT"]}], "authScheme": {"authentication": {"keys": null, "all": {"anonymous": {}}}}}}`).Admitted(t)
	wantObjects(t, policy, objects{"y.b.com", []string{"inner [y.b.com y.b.com:*] [PUT] []"}})
	if methods, _, _ := unstructured.NestedMap(configOf(t, policy).Object, "spec", "authentication"); len(methods) != 1 || methods["all"] == nil {
		t.Errorf("the AuthConfig has the methods %v, want only the new one", methods)
	}

	t.Log("the label goes")
	suite.Patch(t, namespace, `{"metadata": {"labels": {"Tier": null}}}`).Admitted(t)
	wantObjects(t, policy, objects{})

	t.Log("the policy moves to another route, which is then deleted")
	other := s.route("other", "hostnames: [d.com]")
	suite.Patch(t, policy, `{"spec": {"rules": null, "targetRef": {"name": "other"}}}`).Admitted(t)
	wantObjects(t, policy, plain("d.com"))
	suite.Delete(t, other)
	wantObjects(t, policy, objects{})
	wantCondition(t, policy, "Accepted", "TargetNotFound")
}

func TestOrderOfWrites(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	wantQuiet(t, s.guard("bystander", "z.com"))
	const config, filter, check = " authconfigs", " envoyfilters", " authorizationpolicies"
	expect := func(what string, change func(), want ...string) {
		t.Helper()
		since := len(writes(replica))
		change()
		e2e.Eventually(t, func() error {
			got := slices.DeleteFunc(writes(replica)[since:], func(write string) bool { return write == "TRY"+config || write == "PUT authpolicies" })
			if diff := cmp.Diff(want, got); diff != "" {
				return fmt.Errorf("writes when %s (-want +got):\n%s", what, diff)
			}
			return nil
		})
	}
	var policy *unstructured.Unstructured
	expect("a policy comes", func() { policy = s.guard("shop", "a.com") }, "POST"+config, "POST"+filter, "POST"+check)
	wantQuiet(t, policy)
	expect("a path changes", func() { s.route("shop", "hostnames: [a.com], rules: [{matches: [{path: {value: /a}}]}]") }, "PUT"+check)
	expect("the rules change", func() { suite.Patch(t, policy, `{"spec": {"rules": [{"methods": ["PUT"]}]}}`).Admitted(t) }, "PUT"+filter, "PUT"+check)
	expect("the policy goes", func() { suite.Delete(t, policy) }, "DELETE"+filter, "DELETE"+check, "DELETE"+config)
}

func TestIdleAndRestartedReplicaWritesNothing(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantQuiet(t, policy)
	if _, defaulted, _ := unstructured.NestedInt64(configOf(t, policy).Object, "spec", "authentication", "keys", "priority"); !defaulted {
		t.Fatal("the API server applied no default, so this test cannot show a write loop")
	}
	since := len(writes(replica))
	suite.Patch(t, configOf(t, policy), `{"metadata": {"labels": {"shard": "a"}}}`).Admitted(t)
	s.gateway("public", anyHost+", {name: other, protocol: HTTP, port: 81}")
	wantNoWrites(t, replica, since)

	replica.Stop()
	e2e.Must(t, replica.Start(t.Context()))
	wantMetric(t, replica, 1, "hostwarden_leader")
	wantNoWrites(t, replica, since)
}

// essence leaves out the probe, which each update of an AuthConfig changes.
func essence(obj *unstructured.Unstructured) []any {
	obj = obj.DeepCopy()
	hosts := slices.DeleteFunc(stringsAt(obj.Object, "spec", "hosts"), func(host string) bool { return strings.HasPrefix(host, "probe/") })
	unstructured.RemoveNestedField(obj.Object, "spec", "hosts")
	return []any{obj.Object["spec"], hosts, obj.GetAnnotations(), obj.GetLabels()}
}

func TestEditsAndDeletionsAreRepaired(t *testing.T) {
	serve(t, "--auth-config-labels=shard=edge")
	suite.PlayAuthorino(t)
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantObjects(t, policy, plain("a.com"))
	config, sender, filter := configOf(t, policy), senderOf(t, policy), one(t, filters, policy)
	if config.GetLabels()["shard"] != "edge" {
		t.Errorf("the AuthConfig has the labels %v", config.GetLabels())
	}
	repaired := func(want *unstructured.Unstructured) {
		t.Helper()
		e2e.Eventually(t, func() error {
			got, err := suite.Get(t, want)
			if err != nil {
				return err
			}
			if diff := cmp.Diff(essence(want), essence(got)); diff != "" {
				return fmt.Errorf("%s (-want +got):\n%s", want.GetKind(), diff)
			}
			return nil
		})
	}
	for _, edit := range []struct {
		obj   *unstructured.Unstructured
		patch string
	}{
		{config, `{"spec": {"hosts": ["other.com"]}}`},
		{config, `{"spec": {"authentication": {"extra": {"anonymous": {}}}}}`},
		{config, `{"spec": {"authentication": {"keys": {"apiKey": {"allNamespaces": true}}}}}`},
		{config, `{"metadata": {"annotations": null}}`},
		{config, `{"metadata": {"labels": {"shard": "other"}}}`},
		{sender, `{"metadata": {"labels": {"istio.io/rev": "other"}}}`},
		{sender, `{"spec": {"action": "ALLOW", "provider": null}}`},
		{sender, `{"spec": {"rules": [{"to": [{"operation": {"hosts": ["a.com", "a.com:*"], "notPaths": ["*"]}}]}]}}`},
		{sender, `{"metadata": {"annotations": {"istio.io/dry-run": "true"}}}`},
		{sender, `{"metadata": {"annotations": {"hostwarden.io/policy": "someone/else"}}}`},
		{filter, `{"spec": {"configPatches": []}}`},
		{filter, `{"metadata": {"labels": {"istio.io/rev": "other"}}}`},
	} {
		suite.Patch(t, edit.obj, edit.patch).Admitted(t)
		repaired(edit.obj)
	}
	if senderOf(t, policy).GetUID() != sender.GetUID() {
		t.Error("an edit made the AuthorizationPolicy go for a moment")
	}
	for _, obj := range []*unstructured.Unstructured{config, sender, filter} {
		suite.Delete(t, obj)
		repaired(obj)
	}
}

func TestForeignObjectIsLeftAlone(t *testing.T) {
	serve(t)
	for kind, find := range map[string]func(*testing.T, *unstructured.Unstructured) *unstructured.Unstructured{"AuthConfig": configOf, "AuthorizationPolicy": senderOf} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t)
			policy := s.guard("shop", "a.com")
			wantObjects(t, policy, plain("a.com"))
			foreign := suite.Patch(t, find(t, policy), `{"metadata": {"labels": null}}`).Admitted(t)
			wantCondition(t, policy, "Enforced", "NameTaken", kind+" "+foreign.GetNamespace()+"/"+foreign.GetName())

			s.route("shop", "hostnames: [b.com]")
			rest := objects{Hosts: "b.com"}
			if kind == "AuthConfig" {
				rest = objects{Rules: plain("b.com").Rules}
			}
			wantObjects(t, policy, rest)
			suite.Delete(t, policy)
			wantObjects(t, policy, objects{})
			s.wantSettings(nil)
			policy = s.guard("shop", "b.com")
			wantCondition(t, policy, "Enforced", "NameTaken")
			if now, err := suite.Get(t, foreign); err != nil || now.GetResourceVersion() != foreign.GetResourceVersion() {
				t.Fatalf("the foreign object is now %v, with error %v", now, err)
			}

			suite.Delete(t, foreign)
			wantObjects(t, policy, plain("b.com"))
			wantQuiet(t, policy)
		})
	}
}

func TestRefusedAuthConfigLeavesNothingOpen(t *testing.T) {
	serve(t)
	s := newSite(t)
	const head = "{apiVersion: admissionregistration.k8s.io/v1, metadata: {name: %s}, "
	s.apply(head+`kind: ValidatingAdmissionPolicy, spec: {validations: [{expression: "false", message: not today}],
		matchConstraints: {resourceRules: [{apiGroups: [authorino.kuadrant.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [authconfigs]}]}}}`, s.app)
	const binding = head + `kind: ValidatingAdmissionPolicyBinding, spec: {policyName: %[1]s, validationActions: [Deny],
		matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}}}}`
	edited := s.guard("edited", "b.com")
	wantQuiet(t, edited)
	bound := s.apply(binding, s.app)
	e2e.Eventually(t, func() error {
		probe := e2e.Object(t, "{apiVersion: authorino.kuadrant.io/v1beta3, kind: AuthConfig, metadata: {namespace: %s, generateName: p}, spec: {hosts: []}}", s.app)
		if suite.Create(t, probe).Err == nil {
			return fmt.Errorf("AuthConfigs are still admitted in %s", s.app)
		}
		return nil
	})

	policy := s.guard("shop", "a.com")
	wantCondition(t, policy, "Enforced", "WriteFailed", "not today")
	wantObjects(t, policy, objects{Rules: plain("a.com").Rules})

	t.Log("the earlier scheme of an edited policy does not go on judging")
	suite.Patch(t, edited, `{"spec": {"authScheme": {"authentication": {"keys": {"priority": 1}}}}}`).Admitted(t)
	s.wantSettings(settings{"a.com": "shop", "b.com": "denied"})
	suite.Delete(t, bound)
	suite.PlayAuthorino(t)
	wantObjects(t, policy, plain("a.com"))
	s.wantSettings(settings{"a.com": "shop", "b.com": "edited"})
}
