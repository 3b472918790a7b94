package auth

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const noPlainHosts = "auth.plainHosts=false"

func withFilter(t *testing.T, value string, more ...string) *cluster.Deployment {
	return serveWith(t, cluster.Options{Features: "auth", Proxied: true, Values: append(more, "auth.gatewayFilter="+value)})
}

func keyOf(policy *unstructured.Unstructured) string {
	return generated.RouteKey(types.NamespacedName{Namespace: policy.GetNamespace(), Name: policy.GetName()})
}

// wantKeys waits for the key of each Envoy route in the site's EnvoyFilter. With nil there must be no filter.
func (s site) wantKeys(want map[string]string) {
	s.t.Helper()
	e2e.Eventually(s.t, func() error {
		list, err := suite.Dynamic.Resource(generated.EnvoyFilterResource()).Namespace(s.edge).List(s.t.Context(), metav1.ListOptions{})
		e2e.Must(s.t, err)
		var got map[string]string
		for _, filter := range list.Items {
			got = map[string]string{}
			patches, _, _ := unstructured.NestedSlice(filter.Object, "spec", "configPatches")
			for _, patch := range patches {
				if route, ok, _ := unstructured.NestedString(patch.(map[string]any), "match", "routeConfiguration", "vhost", "route", "name"); ok {
					got[route], _, _ = unstructured.NestedString(patch.(map[string]any),
						"patch", "value", "typed_per_filter_config", "envoy.filters.http.ext_authz", "check_settings", "context_extensions", "host")
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("keys (-want +got):\n%s", diff)
		}
		return nil
	})
}

func TestTeamsShareAHost(t *testing.T) {
	d := withFilter(t, "true")
	suite.PlayAuthorino(t)
	health, all := platform(t)
	shop := health.team()
	health.path("probe", "/health")
	probe := suite.Create(t, health.policy("probe", "probe", anonymous)).Admitted(t)
	wantCondition(t, probe, "Enforced", "Enforced")
	health.wantKeys(map[string]string{})

	shop.path("v1", "/v1")
	v1 := suite.Create(t, shop.policy("v1", "v1", keys)).Admitted(t)
	shop.path("tomorrow", "/new")
	health.wantKeys(map[string]string{health.app + ".probe.0": keyOf(probe), shop.app + ".v1.0": keyOf(v1), shop.app + ".tomorrow.0": keyOf(all)})
	for _, policy := range []*unstructured.Unstructured{all, probe, v1} {
		wantCondition(t, policy, "Enforced", "Enforced")
		wantDenied(t, policy)
		if hosts := stringsAt(configOf(t, policy).Object, "spec", "hosts"); !slices.Contains(hosts, keyOf(policy)) {
			t.Errorf("the AuthConfig of %s has the hosts %q", policy.GetName(), hosts)
		}
	}
	e2e.Contains(t, command(t, "explain", "request", "GET", "http://api.corp.test/v1", "--auth-gateway-filter"), "judged by AuthPolicy "+shop.app+"/v1")

	t.Log("two rules of one name get no key")
	health.route("probe", "hostnames: [api.corp.test], rules: [{name: main, matches: [{path: {value: /health}}]}]")
	shop.route("tomorrow", "hostnames: [api.corp.test], rules: [{name: main, matches: [{path: {value: /new}}]}]")
	health.wantKeys(map[string]string{shop.app + ".v1.0": keyOf(v1)})
	wantCondition(t, probe, "Enforced", "FilterNotReady", "cannot be told apart")

	t.Log("the flag goes off, and with it at first the permission")
	e2e.Must(t, d.Remove(t.Context()))
	d = withFilter(t, "false", noPlainHosts)
	wantDenied(t, v1, onAPI+"[/v1 /v1/*]")
	wantCondition(t, v1, "Accepted", "Conflicted")
	wantDenied(t, probe, onAPI+"[/new /new/*]", onAPI+"[/v1 /v1/*]")
	e2e.Eventually(t, func() error {
		if page, _ := d.Replicas[0].Get("/readyz?verbose"); !strings.Contains(page, "missing permission: list envoyfilters") {
			return fmt.Errorf("the replica says:\n%s", page)
		}
		return nil
	})
	e2e.Must(t, d.Remove(t.Context()))
	withFilter(t, "remove", noPlainHosts)
	health.wantKeys(nil)
}

func TestPlainHostsOutlastTheKeys(t *testing.T) {
	d := withFilter(t, "true")
	s, all := platform(t)
	s.path("docs", "/docs")
	s.path("v1", "/v1")
	v1 := suite.Create(t, s.policy("v1", "v1", keys)).Admitted(t)
	s.wantKeys(map[string]string{s.app + ".docs.0": keyOf(all), s.app + ".v1.0": keyOf(v1)})
	e2e.Must(t, d.Remove(t.Context()))
	withFilter(t, "false")
	s.wantKeys(map[string]string{})
}

func TestARouteWithNoPolicyIsNotCaught(t *testing.T) {
	withFilter(t, "true")
	s := newSite(t)
	s.path("shop", "/")
	s.path("docs", "/docs")
	policy := suite.Create(t, s.policy("shop", "shop", keys)).Admitted(t)
	s.wantKeys(map[string]string{s.app + ".docs.0": ""})
	suite.Delete(t, policy)
	s.wantKeys(nil)
}

func TestAFilterThatOutlivesItsLastPolicyIsRemoved(t *testing.T) {
	d := withFilter(t, "true")
	s := newSite(t)
	s.path("shop", "/")
	s.path("docs", "/docs")
	policy := suite.Create(t, s.policy("shop", "shop", keys)).Admitted(t)
	s.wantKeys(map[string]string{s.app + ".docs.0": ""})
	e2e.Must(t, d.Remove(t.Context()))
	suite.Delete(t, policy)
	suite.MustKubectl(t, "", "delete", "authorizationpolicies", "--all", "-n", s.edge)

	withFilter(t, "remove")
	s.wantKeys(nil)
}
