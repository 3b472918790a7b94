package auth

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func deleteCRD(t *testing.T) {
	t.Helper()
	suite.MustKubectl(t, "", "delete", "crd", string(cluster.AuthPolicies))
}

func installCRD(t *testing.T) {
	t.Helper()
	e2e.Must(t, suite.InstallCRDs(t.Context(), cluster.AuthPolicies))
}

// generations returns that of each generated object, which rises with a change of its spec.
func generations(t *testing.T) map[string]int64 {
	all := map[string]int64{}
	for _, resource := range []schema.GroupVersionResource{
		configs, checks, filters,
	} {
		list, err := suite.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{LabelSelector: generated.OursSelector})
		e2e.Must(t, err)
		for _, obj := range list.Items {
			all[fmt.Sprint(obj.GetKind(), " ", obj.GetName(), " ", obj.GetUID())] = obj.GetGeneration()
		}
	}
	return all
}

// wantUnchanged holds that some objects stay, with the specs that they had.
func wantUnchanged(t *testing.T, want map[string]int64) {
	t.Helper()
	e2e.Consistently(t, quiet, func() error {
		got := generations(t)
		maps.DeleteFunc(got, func(name string, _ int64) bool { return want[name] == 0 })
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("generations (-want +got):\n%s", diff)
		}
		return nil
	})
}

// restore applies a policy as soon as the webhook has seen the new CRD.
func restore(t *testing.T, policy *unstructured.Unstructured) {
	t.Helper()
	e2e.Eventually(t, func() error { return suite.Apply(t.Context(), policy.DeepCopy()) })
}

func wantAdopted(t *testing.T, policy *unstructured.Unstructured) {
	t.Helper()
	uid := suite.MustKubectl(t, "", "get", "crd", string(cluster.AuthPolicies), "-o", "jsonpath={.metadata.uid}")
	e2e.Eventually(t, func() error {
		for _, obj := range slices.Concat(
			objectsOf(t, configs, policy), objectsOf(t, checks, policy), objectsOf(t, filters, policy),
		) {
			if got := obj.GetAnnotations()["hostwarden.io/crd-uid"]; got != strings.TrimSpace(uid) {
				return fmt.Errorf("%s is of the CRD %q, want %q", obj.GetName(), got, uid)
			}
		}
		return nil
	})
}

func TestPoliciesThatGoWithTheirCRDLeaveTheirObjects(t *testing.T) {
	replica := serve(t).Replicas[0]
	suite.PlayAuthorino(t)
	s, all := platform(t)
	t.Cleanup(func() { _ = suite.InstallCRDs(context.Background(), cluster.AuthPolicies) }) // if this fails
	s.path("v1", "/v1")
	v1 := suite.Create(t, s.policy("v1", "v1", keys)).Admitted(t)
	wantCondition(t, v1, "Enforced", "Enforced")
	s.team().path("docs", "/docs")
	shared := settings{"table": "all", "api.corp.test": "denied", "api.corp.test v1": "v1", "api.corp.test docs": "all"}
	s.wantSettings(shared)
	wantCondition(t, all, "Enforced", "Enforced")
	wantCondition(t, v1, "Enforced", "Enforced")
	before := generations(t)

	deleteCRD(t)
	wantUnchanged(t, before)
	e2e.Contains(t, command(t, "audit"), "AuthConfig "+s.app+"/"+configOf(t, v1).GetName(), senderOf(t, all).GetName(), "[auth-orphan]")
	installCRD(t)

	t.Log("a policy that returns alone still keeps its scheme from the other's requests")
	restore(t, s.policy("v1", "v1", keys))
	wantAdopted(t, v1)
	s.wantSettings(shared)

	t.Log("a newcomer gets its own route and no other, also after a restart")
	replica.Kill()
	suite.Delete(t, leaderLease(t))
	e2e.Must(t, replica.Start(t.Context()))
	s.route("blog", "hostnames: [blog.corp.test], rules: [{matches: [{path: {value: /blog}}]}]")
	s.route("admin", "hostnames: [blog.corp.test]")
	blog := suite.Create(t, s.policy("blog", "blog", anonymous)).Admitted(t)
	wantCondition(t, blog, "Enforced", "Enforced")
	shared["blog.corp.test blog"] = "blog"
	s.wantSettings(shared)

	t.Log("once it is back, all is as ever")
	restore(t, s.policy("all", "Gateway/public", keys))
	wantAdopted(t, all)
	shared["blog.corp.test"], shared["blog.corp.test admin"] = "denied", "all"
	s.wantSettings(shared)
	if out := command(t, "audit"); strings.Contains(out, "auth-orphan") {
		t.Errorf("audit says:\n%s", out)
	}
	suite.Delete(t, all)
	wantObjects(t, all, objects{})
}

func TestAnOrphanKeepsTheGatewaysPolicyFromSayingEnforced(t *testing.T) {
	replica := serve(t).Replicas[0]
	suite.PlayAuthorino(t)
	s, all := platform(t)
	t.Cleanup(func() { _ = suite.InstallCRDs(context.Background(), cluster.AuthPolicies) }) // likewise
	s.path("health", "/health")
	health := suite.Create(t, s.policy("health", "health", anonymous)).Admitted(t)
	wantCondition(t, health, "Enforced", "Enforced")

	t.Log("the CRD goes and comes while no replica runs")
	replica.Kill()
	deleteCRD(t)
	installCRD(t)
	suite.Delete(t, leaderLease(t))
	e2e.Must(t, replica.Start(t.Context()))
	s.path("admin", "/admin")
	restore(t, s.policy("all", "Gateway/public", keys))
	wantCondition(t, all, "Enforced", "FilterNotReady", "AuthPolicy "+s.app+"/health, which went with its CRD", "api.corp.test")
	s.wantSettings(settings{"table": "all", "api.corp.test": "health"})

	t.Log("to delete the objects ends it")
	for _, resource := range []schema.GroupVersionResource{filters, checks, configs} {
		suite.Delete(t, one(t, resource, health))
	}
	wantCondition(t, all, "Enforced", "Enforced")
	s.wantSettings(settings{"table": "all"})
}
