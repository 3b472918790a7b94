package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func leaderLease(t *testing.T) *unstructured.Unstructured {
	return e2e.Object(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: %s, name: hostwarden-leader}}", cluster.Namespace)
}

// leftConfig returns an AuthConfig that an earlier leader wrote for the policy "shop". The digest is
// that of the policy's name.
func leftConfig(t *testing.T, namespace, host string) *unstructured.Unstructured {
	return e2e.Object(t, `{apiVersion: authorino.kuadrant.io/v1beta3, kind: AuthConfig, spec: {hosts: [%s]}, metadata: {namespace: %s, name: shop-8d9001d32c6a703d,
		labels: {app.kubernetes.io/managed-by: hostwarden}, annotations: {hostwarden.io/policy: %[2]s/shop}}}`, host, namespace)
}

func TestWhatWentWhileDownIsCleanedUp(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	s.gateway("inner", anyHost)
	deleted, orphaned, moved, kept := s.guard("deleted", "a.com"), s.guard("orphaned", "b.com"), s.guard("moved", "c.com"), s.guard("kept", "d.com")
	for _, policy := range []*unstructured.Unstructured{deleted, orphaned, moved, kept} {
		wantQuiet(t, policy)
	}
	sender := senderOf(t, kept)
	replica.Stop()

	suite.Delete(t, deleted)
	suite.Delete(t, s.route("orphaned", "hostnames: [b.com]"))
	s.route("moved", "hostnames: [c.com]", "inner")
	e2e.Must(t, replica.Start(t.Context()))
	wantObjects(t, deleted, objects{})
	wantObjects(t, orphaned, objects{})
	wantObjects(t, moved, objects{"c.com", []string{"inner [c.com c.com:*] [] []"}})
	if senderOf(t, kept).GetResourceVersion() != sender.GetResourceVersion() {
		t.Error("the restart touched an object that was right")
	}
}

func TestLaggingCacheOpensNothing(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	s.sharedGateway()
	policy := s.guard("shop", "shop.corp.test")
	wantQuiet(t, policy)

	t.Log("the caches show the route on a ListenerSet that they have not heard of")
	thawSets := replica.API.Freeze("listenersets")
	since := len(writes(replica))
	s.apply(`{apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {namespace: %s, name: own},
		spec: {parentRef: {namespace: %s, name: public}, listeners: [{name: l, protocol: HTTP, port: 81}]}}`, s.app, s.edge)
	suite.Patch(t, e2e.Object(t, "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: %s, name: shop}}", s.app),
		`{"spec": {"parentRefs": [{"kind": "ListenerSet", "name": "own"}]}}`).Admitted(t)
	e2e.Consistently(t, 2*quiet, func() error { return compareObjects(t, policy, plain("shop.corp.test")) })
	thawSets()
	wantQuiet(t, policy)

	t.Log("they show an object of a policy that they have not heard of")
	thawPolicies := replica.API.Freeze("authpolicies")
	other := newSite(t)
	unheard := other.guard("shop", "b.com")
	left := suite.Create(t, leftConfig(t, other.app, "b.com")).Admitted(t)
	e2e.Consistently(t, 2*quiet, func() error {
		_, err := suite.Get(t, left)
		return err
	})
	thawPolicies()
	wantObjects(t, unheard, plain("b.com"))
	if got := strings.Join(writes(replica)[since:], ","); strings.Contains(got, "DELETE") {
		t.Errorf("the writes were %s", got)
	}
}

func TestObjectsThatTheCacheHasMissedGoInOrder(t *testing.T) {
	replica := serve(t).Replicas[0]
	s := newSite(t)
	wantQuiet(t, s.guard("bystander", "z.com"))
	// First the cache misses one of a policy's objects, and then both.
	for _, resource := range []string{"authorizationpolicies", "authconfigs"} {
		defer replica.API.Freeze(resource)()
		policy := s.guard(resource, resource+".example.com")
		wantQuiet(t, policy)
		since := len(writes(replica))
		suite.Delete(t, policy)
		wantObjects(t, policy, objects{})
		deletions := slices.DeleteFunc(writes(replica)[since:], func(write string) bool { return !strings.HasPrefix(write, "DELETE") })
		if diff := cmp.Diff([]string{"DELETE envoyfilters", "DELETE authorizationpolicies", "DELETE authconfigs"}, deletions); diff != "" {
			t.Errorf("with the cache of %s frozen (-want +got):\n%s", resource, diff)
		}
	}
}

func TestOneLeaderAndItsSuccessor(t *testing.T) {
	d := serveWith(t, cluster.Options{Features: "auth", Replicas: 2, Proxied: true})
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantQuiet(t, policy)
	leader, follower := d.Replicas[0], d.Replicas[1]
	if leader.Metrics().Sum("hostwarden_leader") == 0 {
		leader, follower = follower, leader
	}
	wantMetric(t, leader, 1, "hostwarden_leader")
	wantMetric(t, follower, 0, "hostwarden_leader")
	for _, write := range writes(follower) {
		if write != "TRY authconfigs" {
			t.Errorf("the follower made the write %s", write)
		}
	}

	holder := func() string {
		lease, err := suite.Get(t, leaderLease(t))
		e2e.Must(t, err)
		identity, _, _ := unstructured.NestedString(lease.Object, "spec", "holderIdentity")
		return identity
	}
	first := holder()
	if leader.Stop(); holder() == first {
		t.Errorf("%s still holds the Lease after it has stopped", first)
	}
	s.route("shop", "hostnames: [b.com]")
	wantObjects(t, policy, plain("b.com"))
	wantMetric(t, follower, 1, "hostwarden_leader")
}

func TestDeposedLeaderStopsAndCampaignsAgain(t *testing.T) {
	t.Parallel() // it waits ten seconds; the only other parallel test has a control plane of its own
	replica := serve(t).Replicas[0]
	s := newSite(t)
	policy := s.guard("shop", "a.com")
	wantQuiet(t, policy)

	suite.Patch(t, leaderLease(t), `{"spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600}}`).Admitted(t)
	wantMetric(t, replica, 0, "hostwarden_leader")
	since := len(writes(replica))
	s.route("shop", "hostnames: [b.com]")
	wantNoWrites(t, replica, since)

	suite.Delete(t, leaderLease(t))
	wantObjects(t, policy, plain("b.com"))
}

func TestNothingIsDeletedUntilEveryAPIIsThere(t *testing.T) {
	t.Parallel()
	own := e2e.Own(t, cluster.AuthPolicies, cluster.Gateways, cluster.AuthorizationPolicies, cluster.AuthConfigs)
	orphan := own.Create(t, leftConfig(t, "default", "a.com")).Admitted(t)
	replica := own.Serve(t, cluster.Options{Features: "auth", Proxied: true}).Replicas[0]
	page, err := replica.Get("/readyz?verbose")
	e2e.Must(t, err)
	e2e.Contains(t, page, "[ ] auth/httproutes.gateway.networking.k8s.io")
	wantNoWrites(t, replica, 0)

	e2e.Must(t, own.InstallCRDs(t.Context(), cluster.HTTPRoutes))
	e2e.Eventually(t, func() error {
		if _, err := own.Get(t, orphan); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is still there", orphan.GetName()), err)
		}
		return nil
	})
}
