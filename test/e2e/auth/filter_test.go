package auth

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

// settings maps "table", a host, or a host and a route's name, to the name of the policy whose lookup key that has, or
// to "denied" or "free".
type settings = map[string]string

func (s site) filters() []unstructured.Unstructured {
	list, err := suite.Dynamic.Resource(filters).Namespace(s.edge).List(s.t.Context(), metav1.ListOptions{LabelSelector: generated.OursSelector})
	e2e.Must(s.t, err)
	return list.Items
}

func (s site) settings() settings {
	got := settings{}
	for _, filter := range s.filters() {
		patches, _, _ := unstructured.NestedSlice(filter.Object, "spec", "configPatches")
		for _, patch := range patches {
			text := func(path ...string) string {
				value, _, _ := unstructured.NestedString(patch.(map[string]any), path...)
				return value
			}
			key := text("patch", "value", "typed_per_filter_config", "envoy.filters.http.ext_authz", "check_settings", "context_extensions", "host")
			place := text("match", "routeConfiguration", "vhost", "domainName")
			if rule := text("match", "routeConfiguration", "vhost", "route", "name"); rule != "" {
				place += " " + strings.Split(rule+".", ".")[1]
			} else if place == "" {
				place = "table"
			}
			switch {
			case strings.HasPrefix(key, "policy/"):
				got[place] = key[strings.LastIndex(key, "/")+1 : strings.LastIndex(key, "-")]
			case text("patch", "value", "typed_per_filter_config", "hostwarden.lock", "rbac", "rules", "action") == "DENY":
				got[place] = "denied"
			case key != "":
				got[place] = "free"
			}
		}
	}
	return got
}

func (s site) wantSettings(want settings) {
	s.t.Helper()
	e2e.Eventually(s.t, func() error {
		if diff := cmp.Diff(want, s.settings(), cmpopts.EquateEmpty()); diff != "" {
			return fmt.Errorf("the filters (-want +got):\n%s", diff)
		}
		if n := len(s.filters()); want == nil && n > 0 {
			return fmt.Errorf("%d filters are left", n)
		}
		return nil
	})
}

func TestTeamsShareAHost(t *testing.T) {
	serve(t)
	suite.PlayAuthorino(t)
	s, all := platform(t)
	other := s.team()
	s.path("v1", "/v1")
	v1 := suite.Create(t, s.policy("v1", "v1", keys)).Admitted(t)
	s.wantSettings(settings{"table": "all", "api.corp.test": "v1"})
	wantObjects(t, v1, objects{"api.corp.test", []string{onAPI + "[/v1 /v1/*]"}})

	other.path("docs", "/docs")
	other.path("health", "/health")
	other.route("redirect", "hostnames: [api.corp.test], rules: [{matches: [{path: {value: /old}}], filters: [{type: RequestRedirect, requestRedirect: {}}]}]")
	health := suite.Create(t, other.policy("health", "health", anonymous)).Admitted(t)
	s.wantSettings(settings{
		"table": "all", "api.corp.test": "denied",
		"api.corp.test v1": "v1", "api.corp.test docs": "all", "api.corp.test health": "health", "api.corp.test redirect": "free",
	})
	wantObjects(t, v1, objects{keyAlone, []string{onAPI + "[/v1 /v1/*]"}})
	for _, policy := range []*unstructured.Unstructured{all, v1, health} {
		wantCondition(t, policy, "Ready", "Ready")
	}
	wantAnswer(t, "GET http://api.corp.test/docs", "judged by AuthPolicy "+s.edge+"/all")
	wantAnswer(t, "GET http://api.corp.test/health", "is checked, but anonymously")

	suite.Delete(t, health)
	suite.Delete(t, all)
	s.wantSettings(settings{"api.corp.test": "v1", "api.corp.test v1": "v1", "api.corp.test redirect": "free"})
	suite.Delete(t, v1)
	s.wantSettings(nil)
}

func TestWithoutEnvoyFiltersAPolicyIsCheckedAndNotEnforced(t *testing.T) {
	t.Parallel()
	own := e2e.Own(t, cluster.AuthPolicies, cluster.Gateways, cluster.HTTPRoutes, cluster.AuthorizationPolicies, cluster.AuthConfigs)
	own.Serve(t, cluster.Options{Features: "auth"})
	own.PlayAuthorino(t)
	// GRPCRoutes and ListenerSets are missing too.
	route := strings.Replace(cluster.Route("shop", "a.com"), "{name: edge}", "{name: edge}, {kind: ListenerSet, name: extra}", 1)
	e2e.Must(t, own.ApplyYAML(t.Context(), cluster.Gateway+route+cluster.Policy("shop")))
	wait := func(condition string) {
		own.MustKubectl(t, "", "wait", "-n", "default", "authpolicies.hostwarden.io/shop", "--for="+condition, "--timeout=1m")
	}
	wait(`jsonpath={.status.conditions[?(@.type=="Enforced")].reason}=FilterNotReady`)
	e2e.Eventually(t, func() error { return own.Checks(t.Context(), "a.com") })
	e2e.Must(t, own.InstallCRDs(t.Context(), cluster.EnvoyFilters))
	wait("condition=Ready")
}

func TestTheRightToWriteEnvoyFiltersIsNoControlOfTheGateways(t *testing.T) {
	const (
		account = "system:serviceaccount:hostwarden:hostwarden"
		setting = "/spec/configPatches/0/patch/value/typed_per_filter_config"
		check   = setting + "/envoy.filters.http.ext_authz"
		lock    = setting + "/hostwarden.lock"
		lua     = `{"applyTo": "HTTP_FILTER", "match": {"context": "GATEWAY"}, "patch": {"operation": "INSERT_FIRST", "value": {"name": "lua",
			"typed_config": {"@type": "type.googleapis.com/envoy.extensions.filters.http.lua.v3.Lua", "inlineCode": "--"}}}}`
		only, onlyKeys, onlyDenies = "only its four fixed patches", "one of its own lookup keys", "may only deny"
	)
	serve(t)
	s, _ := platform(t)
	s.guard("shop", `"*.shop.corp.test"`)
	s.wantSettings(settings{"table": "all", "*.shop.corp.test": "shop"})
	var base, host *unstructured.Unstructured
	for _, filter := range s.filters() {
		if strings.Contains(filter.GetName(), "-base-") {
			base = &filter
		} else if strings.Contains(filter.GetName(), "-host-") {
			host = &filter
		}
	}
	foreign := s.apply(`{apiVersion: networking.istio.io/v1alpha3, kind: EnvoyFilter, metadata: {namespace: %s, name: hostwarden-theirs}, spec: {}}`, s.app)
	t.Cleanup(func() { suite.Delete(t, foreign) })
	// The API server takes a moment to load a policy, and to forget the last one.
	want := func(obj *unstructured.Unstructured, refusal string, edits ...string) {
		t.Helper()
		e2e.Eventually(t, func() error {
			err := suite.Write(t, account, obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
				dryRun := []string{metav1.DryRunAll}
				if edits == nil {
					return nil, client.Delete(t.Context(), obj.GetName(), metav1.DeleteOptions{DryRun: dryRun})
				}
				next, err := cluster.ResourceOf(suite.Dynamic, obj).
					Patch(t.Context(), obj.GetName(), types.JSONPatchType, []byte("["+strings.Join(edits, ",")+"]"), metav1.PatchOptions{DryRun: dryRun})
				e2e.Must(t, err)
				return client.Update(t.Context(), next, metav1.UpdateOptions{DryRun: dryRun})
			}).Err
			if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
				return errors.Join(fmt.Errorf("%s: want the refusal %q", edits, refusal), err)
			}
			return nil
		})
	}
	add := func(path, value string) string {
		return fmt.Sprintf(`{"op": "add", "path": %q, "value": %s}`, path, value)
	}
	remove := func(path string) string { return fmt.Sprintf(`{"op": "remove", "path": %q}`, path) }
	open := add(check+"/check_settings/context_extensions/host", `"open/a/b"`)

	want(base, only, add("/spec/configPatches/-", lua))
	want(base, "", add("/metadata/labels/a", `"b"`))
	want(base, only, add("/spec/configPatches/0/patch/value/typed_config/rules", `{"action": "DENY"}`))
	want(base, only, remove("/spec/configPatches/1/match/proxy"))
	want(base, only, add("/spec/configPatches/3/patch/value/typed_config/rules", `{"action": "DENY"}`))
	want(base, "for one Gateway", add("/spec", `{"configPatches": []}`))
	want(host, only, add("/spec/configPatches/0/patch/value/routes", "[]"))
	want(host, only, add(setting+"/lua", "{}"))
	want(host, only, remove(lock))
	want(host, onlyKeys, add(check+"/disabled", "true"))
	want(host, onlyKeys, add(check+"/check_settings/context_extensions/host", `"other.example"`))
	want(host, onlyKeys, open, remove(lock+"/rbac"))
	want(host, "", open)
	want(host, onlyDenies, add(lock+"/rbac/rules/action", `"LOG"`))
	want(host, onlyDenies, add(lock+"/rbac/shadow_rules", "{}"))
	want(host, "shadow rules alone", add(setting+"/hostwarden.send/rbac/rules", "{}"))
	want(host, "")
	want(foreign, "of its own")
	want(foreign, "of its own", add("/metadata/labels", `{"app.kubernetes.io/managed-by": "hostwarden"}`))
}
