package upgrade

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// storedFile has one object a line, as a release's API server returned it. Its CA was made for it alone.
func storedFile(name string) string { return "testdata/stored-" + name + ".jsonl" }

// ledger is the releases' format.
type ledger struct {
	Version         int
	LeaseUID, Floor string
	Claims          []map[string]any
}

func parseLedger(t *testing.T, lease *unstructured.Unstructured) (l ledger) {
	t.Helper()
	e2e.Must(t, json.Unmarshal([]byte(lease.GetAnnotations()["hostwarden.io/reservations"]), &l))
	return l
}

func readLedger(t *testing.T, s *e2e.Suite) ledger {
	t.Helper()
	lease, err := s.Get(t, e2e.Object(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: hostwarden-reservations, namespace: hostwarden}}"))
	e2e.Must(t, err)
	return parseLedger(t, lease)
}

// opened is the checkout, running on an etcd that holds what the release stored.
type opened struct {
	*e2e.Suite
	stored     []*unstructured.Unstructured
	replica    *cluster.Replica
	protection *e2e.Protection
}

func (o opened) ofKind(kinds ...string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(o.stored), func(obj *unstructured.Unstructured) bool { return !slices.Contains(kinds, obj.GetKind()) })
}

// seeded returns a control plane with a release's objects, on which no hostwarden runs yet.
func seeded(t *testing.T, name string, crds ...cluster.CRD) opened {
	stored, err := cluster.Parse(strings.TrimPrefix(read(t, storedFile(name)), "---\n"))
	e2e.Must(t, err)
	c, err := cluster.StartWith(t.Context(), stored)
	e2e.Must(t, err)
	t.Cleanup(c.Stop)
	e2e.Must(t, c.InstallCRDs(t.Context(), append(crds, cluster.AuthPolicies, "domaingrants.hostwarden.io")...))
	o := opened{Suite: &e2e.Suite{Cluster: c}, stored: stored}
	// Our CRDs must keep every field, and the others are here to show that the seeding is exact.
	for _, want := range o.ofKind("AuthPolicy", "DomainGrant", "Lease", "Secret", "HTTPProxy") {
		got, err := o.Get(t, want)
		e2e.Must(t, err)
		if diff := cmp.Diff(withoutWithdrawn(want).Object, got.Object); diff != "" {
			t.Fatalf("%s %s (-stored +read):\n%s", want.GetKind(), want.GetName(), diff)
		}
	}
	return o
}

// withoutWithdrawn drops the fields of a policy's status that the changelog has withdrawn.
func withoutWithdrawn(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	for _, field := range []string{"keyedHosts", "shadows", "lastGood.authScheme", "lastGood.gateways", "lastGood.hosts", "lastGood.lapsed"} {
		unstructured.RemoveNestedField(obj.Object, strings.Split("status."+field, ".")...)
	}
	return obj
}

func TestOpensWhatEachReleaseStored(t *testing.T) {
	for _, release := range tools.Releases() {
		t.Run(release.Version, func(t *testing.T) { seeded(t, release.Version, optionalCRDs()...).testDefaults(t) })
	}
}

func (o opened) testDefaults(t *testing.T) {
	o.protection = o.WatchProtection(t, valid...)
	o.protection.Await(t)
	o.PlayAuthorino(t)
	o.replica = o.Serve(t, cluster.Options{}).Replicas[0]

	t.Run("CA", o.testCA)
	t.Run("ledger", o.testLedger)
	t.Run("policies", o.testPolicies)
	t.Run("an invalid policy", func(t *testing.T) { o.protection.AwaitShut(t, invalid) })
}

func (o opened) testCA(t *testing.T) {
	want, err := cluster.Convert[corev1.Secret](o.ofKind("Secret")[0])
	e2e.Must(t, err)
	conn, err := tls.Dial("tcp", o.replica.Address, e2e.TrustAsAPIServer(want.Data["tls.crt"]))
	e2e.Must(t, err)
	e2e.Must(t, conn.Close())
	if now, err := o.Get(t, o.ofKind("Secret")[0]); err != nil || now.GetResourceVersion() != want.ResourceVersion {
		t.Errorf("the Secret was written or cannot be read: %v", err)
	}
	until, err := time.Parse(time.RFC3339, string(want.Data["retired-until"]))
	e2e.Must(t, err)
	bundle := o.Bundle(t, "Validating")
	if !bytes.Contains(bundle, want.Data["tls.crt"]) || bytes.Contains(bundle, want.Data["retired.crt"]) != time.Now().Before(until) {
		t.Errorf("the bundle must hold the CA, and until %s the retired one:\n%s", until, bundle)
	}
}

func (o opened) testLedger(t *testing.T) {
	var want ledger
	for _, lease := range o.ofKind("Lease") {
		if lease.GetName() == "hostwarden-reservations" {
			want = parseLedger(t, lease)
		}
	}
	o.Create(t, cluster.Proxy("blog", "thief", "contour", "shop.example.com")).Refused(t, "is held by HTTPProxy shop/web")
	o.Create(t, cluster.Proxy("blog", "thief", "contour", "sale.example.com")).Refused(t, "is reserved for HTTPProxy shop/sale")
	o.Create(t, cluster.Proxy("blog", "thief", "contour", "store.example.com")).Refused(t, "is reserved for HTTPProxy shop/web")

	// A write of ours keeps the claims, in a form that the release reads.
	want.Floor = o.Create(t, cluster.Proxy("blog", "news", "contour", "news.example.com")).Admitted(t).GetResourceVersion()
	e2e.Eventually(t, func() error {
		if diff := cmp.Diff(want, readLedger(t, o.Suite)); diff != "" {
			return fmt.Errorf("the ledger (-want +got):\n%s", diff)
		}
		return nil
	})

	o.Create(t, cluster.Proxy("shop", "sale", "contour", "sale.example.com")).Admitted(t)
	o.Patch(t, cluster.Proxy("shop", "web", "", ""), `{"spec":{"virtualhost":{"fqdn":"store.example.com"}}}`).Admitted(t)
	e2e.Eventually(t, func() error {
		if slices.ContainsFunc(readLedger(t, o.Suite).Claims, func(c map[string]any) bool { return c["fqdn"] == "store.example.com" }) {
			return errors.New("the stored update has not settled its claim")
		}
		return nil
	})
}

func (o opened) testPolicies(t *testing.T) {
	awaitMigration(t, o.Suite)
	// An edit of each policy shows, in its observedGeneration, that the checkout has looked at it.
	for name, reason := range map[string]string{
		"gateways/office": "Accepted", "shop/api": "Accepted", "shop/admin": "Accepted", "blog/later": "TargetNotFound",
	} {
		namespace, name, _ := strings.Cut(name, "/")
		o.MustKubectl(t, "", "patch", "authpolicies.hostwarden.io", name, "-n", namespace, "--type=merge",
			"-p", `{"spec":{"authScheme":{"response":{"unauthenticated":{"code":403}}}}}`)
		awaitReason(t, o.Suite, namespace, name, reason)
	}
	awaitReason(t, o.Suite, "shop", "rival", "Accepted")
	awaitReason(t, o.Suite, "blog", "drafts", "Invalid")
	manifests, request := guard("fresh", "fresh.corp.test")
	o.MustApply(t, "%s", manifests)
	o.protection.Await(t, append(slices.Clone(valid), request)...)

	for _, was := range o.ofKind("AuthConfig", "AuthorizationPolicy") {
		// DENY policies are no longer needed, and an invalid policy needs no more than its locks.
		action, _, _ := unstructured.NestedString(was.Object, "spec", "action")
		if action == "DENY" || was.GetAnnotations()["hostwarden.io/policy"] == "blog/drafts" {
			continue
		}
		now, err := o.Get(t, was)
		if err != nil {
			t.Errorf("%s %s: %v", was.GetKind(), was.GetName(), err)
			continue
		}
		kept := func(obj *unstructured.Unstructured) []any {
			return []any{obj.GetUID(), obj.GetAnnotations()["hostwarden.io/policy"], obj.GetAnnotations()["hostwarden.io/gateway"],
				obj.GetLabels()["app.kubernetes.io/managed-by"], obj.GetLabels()["example.com/cost-centre"]}
		}
		if diff := cmp.Diff(kept(was), kept(now)); diff != "" {
			t.Errorf("%s %s (-stored +now):\n%s", was.GetKind(), was.GetName(), diff)
		}
		if owners, _, _ := unstructured.NestedMap(was.Object, "spec", "authorization", "owners", "patternMatching"); owners != nil {
			if got, _, _ := unstructured.NestedMap(now.Object, "spec", "authorization", "owners", "patternMatching"); !cmp.Equal(owners, got) {
				t.Errorf("AuthConfig %s has lost its authorization", was.GetName())
			}
		}
	}
}

// The policy of the last request was stored invalid, with its last good objects.
var valid, invalid = protected[:len(protected)-1], protected[len(protected)-1]
