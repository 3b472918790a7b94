//go:build history

package upgrade

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// TestRecord writes what each release stores to a file, for `make stored`. A file that is there stays as it is.
func TestRecord(t *testing.T) {
	record := func(name string, release tools.Release, fill func(*testing.T, tools.Built) *e2e.Suite) {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(storedFile(name)); err == nil {
				return
			}
			built, err := release.Build(t.Context())
			e2e.Must(t, err)
			e2e.Must(t, os.WriteFile(storedFile(name), dump(t, fill(t, built)), 0o644))
		})
	}
	for _, release := range tools.Releases() {
		record(release.Version, release, withDefaults)
	}
	for _, release := range releasesWithOptions() {
		record(release.Version+"-options", release, withOptions)
	}
}

func withOptions(t *testing.T, release tools.Built) *e2e.Suite {
	s := e2e.Own(t, optionalCRDs()...)
	d := s.Serve(t, cluster.Options{
		Binary: release.Binary, Chart: release.Chart, Values: optionValues(), Args: []string{"--reservation-ttl=1h", "--ca-lifetime=175200h"},
	})
	s.MustApply(t, `{apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: api},
		spec: {domain: api.corp.example, namespaces: [platform, status, orders, backoffice], shared: true}}`)
	s.MustKubectl(t, "", "apply", "-f", filepath.Join(release.Dir, "manifests/examples/auth/shared-host.yaml"))
	s.MustApply(t, "%s", read(t, "testdata/options.yaml"))
	awaitSharedHost(t, s)
	stop, err := s.StartBystander(t.Context(), func(string) bool { return false })
	e2e.Must(t, err)
	defer func() { e2e.Must(t, stop()) }()
	vetoed := edgeRoute(t, "orders", "sale", "sale.example.com")
	vetoed.SetLabels(map[string]string{cluster.BystanderLabel: ""})
	s.Create(t, vetoed).Refused(t, "vetoed")
	e2e.Eventually(t, func() error {
		if l := readLedger(t, s); len(l.Claims) != 1 || l.Claims[0]["name"] != "sale" || l.Version != 2 {
			return errors.New("the ledger has not settled")
		}
		return nil
	})
	d.Replicas[0].Stop()
	return s
}

func withDefaults(t *testing.T, release tools.Built) *e2e.Suite {
	s := e2e.Own(t, optionalCRDs()...)
	d := s.Serve(t, cluster.Options{Binary: release.Binary, Chart: release.Chart, Args: []string{"--reservation-ttl=1h", "--ca-lifetime=58000h"}})
	// That CA has less than a third of the new lifetime left, so it is retired, and both last for years.
	r := d.Replicas[0]
	r.Stop()
	r.Args = append(r.Args, "--ca-lifetime=175200h")
	e2e.Must(t, r.Start(t.Context()))

	s.MustApply(t, "%s", read(t, "testdata/world.yaml"))
	recordLedger(t, s)
	recordPolicies(t, s)
	r.Stop()
	return s
}

// dump returns what matters of a cluster, in the order in which it was written.
func dump(t *testing.T, s *e2e.Suite) []byte {
	custom := strings.Fields(s.MustKubectl(t, "", "get", "crds", "-o", "jsonpath={.items[*].metadata.name}"))
	var objects []*unstructured.Unstructured
	for _, args := range [][]string{
		{"namespaces", "-l", "kubernetes.io/metadata.name notin (default,kube-system,kube-public,kube-node-lease)"},
		{"leases", "-n", cluster.Namespace},
		{"secrets," + strings.Join(custom, ","), "--all-namespaces"},
	} {
		var list unstructured.UnstructuredList
		e2e.Must(t, list.UnmarshalJSON([]byte(s.MustKubectl(t, "", append([]string{"get", "-o", "json", "--show-managed-fields"}, args...)...))))
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	slices.SortFunc(objects, func(a, b *unstructured.Unstructured) int {
		return cmp.Or(len(a.GetResourceVersion())-len(b.GetResourceVersion()), strings.Compare(a.GetResourceVersion(), b.GetResourceVersion()))
	})
	var out bytes.Buffer
	for _, obj := range objects {
		line, err := obj.MarshalJSON()
		e2e.Must(t, err)
		out.Write(line)
	}
	return out.Bytes()
}

// recordLedger leaves a floor, and the claims of a create and of an update that another webhook refused.
func recordLedger(t *testing.T, s *e2e.Suite) {
	stop, err := s.StartBystander(t.Context(), func(string) bool { return false })
	e2e.Must(t, err)
	defer func() { e2e.Must(t, stop()) }()
	shop := s.Create(t, cluster.Proxy("shop", "web", "contour", "shop.example.com")).Admitted(t)
	s.Create(t, cluster.Proxy("blog", "web", "contour", "blog.example.com")).Admitted(t)
	vetoed := cluster.Proxy("shop", "sale", "contour", "sale.example.com")
	vetoed.SetLabels(map[string]string{cluster.BystanderLabel: ""})
	s.Create(t, vetoed).Refused(t, "vetoed")
	s.Patch(t, shop, `{"metadata":{"labels":{"bystander":""}},"spec":{"virtualhost":{"fqdn":"store.example.com"}}}`).Refused(t, "vetoed")
	e2e.Eventually(t, func() error {
		if l := readLedger(t, s); len(l.Claims) != 2 || l.Floor == "" {
			return errors.New("the ledger has not settled")
		}
		return nil
	})
}

// recordPolicies leaves policies in each state: accepted, without a target, conflicted, and invalid
// with the last good objects.
func recordPolicies(t *testing.T, s *e2e.Suite) {
	s.PlayAuthorino(t)
	s.MustKubectl(t, "", "wait", "authpolicies.hostwarden.io", "api", "admin", "-n", "shop", "--for=condition=Enforced")
	s.MustKubectl(t, "", "wait", "authpolicies.hostwarden.io", "drafts", "-n", "blog", "--for=condition=Enforced")

	// Age has whole seconds, and between equals the name decides, so this one sorts after "api".
	s.MustApply(t, "%s", `
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: rival, namespace: shop},
 spec: {parentRefs: [{name: public, namespace: gateways}], hostnames: [rival.corp.test], rules: [{matches: [{path: {value: /v2}}]}]}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: rival, namespace: shop},
 spec: {targetRef: {kind: HTTPRoute, name: rival}, authScheme: {authentication: {everyone: {anonymous: {}}}}}}`)
	awaitReason(t, s, "shop", "rival", "Accepted")
	s.MustKubectl(t, "", "patch", "httproute", "rival", "-n", "shop", "--type=merge", "-p", `{"spec":{"hostnames":["api.corp.test"]}}`)
	awaitReason(t, s, "shop", "rival", "Conflicted")

	s.MustKubectl(t, "", "delete", "validatingwebhookconfiguration", "hostwarden")
	e2e.Must(t, s.WaitForAdmission(t.Context()))
	s.MustKubectl(t, "", "patch", "authpolicies.hostwarden.io", "drafts", "-n", "blog", "--type=merge", "-p", `{"spec":{"authScheme":{"authentication":null}}}`)
	awaitReason(t, s, "blog", "drafts", "Invalid")
	awaitReason(t, s, "blog", "later", "TargetNotFound")

	s.MustKubectl(t, "", "label", "authconfigs,authorizationpolicies", "--all-namespaces", "--all", "example.com/cost-centre=7")
	s.MustKubectl(t, "", "wait", "authpolicies.hostwarden.io/office", "-n", "gateways", "--for=condition=Enforced")
}
