// Package fqdn tests the unique-hosts job against a real API server with Contour's real CRD.
package fqdn

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

var s e2e.Suite

func TestMain(m *testing.M) {
	os.Exit(s.Main(m, cluster.HTTPProxies, cluster.HTTPRoutes, cluster.GRPCRoutes, cluster.TLSRoutes, cluster.DomainGrants,
		cluster.Gateways, cluster.ListenerSets, cluster.OpenShiftRoutes, cluster.VirtualServices, istioGateways))
}

// team is a namespace whose hosts no other test uses.
type team struct {
	t  *testing.T
	ns string
}

func newTeam(t *testing.T) team { return team{t, s.Namespace(t)} }

func (tm team) host(label string) string { return label + "." + tm.ns + ".example.com" }

// proxy returns an HTTPProxy in the class "contour".
func (tm team) proxy(name, hostLabel string) *unstructured.Unstructured {
	return cluster.Proxy(tm.ns, name, "contour", tm.host(hostLabel))
}

func (tm team) create(name, hostLabel string) e2e.Result {
	return s.Create(tm.t, tm.proxy(name, hostLabel))
}

func (tm team) move(name, hostLabel string) e2e.Result {
	return s.Patch(tm.t, tm.proxy(name, ""), fmt.Sprintf(`{"spec":{"virtualhost":{"fqdn":%q}}}`, tm.host(hostLabel)))
}

// createWatched creates an HTTPProxy that the bystander's webhook is asked about too.
func (tm team) createWatched(name, hostLabel string) e2e.Result {
	proxy := tm.proxy(name, hostLabel)
	proxy.SetLabels(map[string]string{cluster.BystanderLabel: ""})
	return s.Create(tm.t, proxy)
}

// take creates an object of any kind.
func (tm team) take(kind, name string, hosts ...string) e2e.Result {
	return s.Create(tm.t, cluster.Holder(kind, tm.ns, name, hosts...))
}

// try is take as a dry run.
func (tm team) try(kind, name string, hosts ...string) e2e.Result {
	return tm.dryRun(cluster.Holder(kind, tm.ns, name, hosts...))
}

func (tm team) dryRun(obj *unstructured.Unstructured) e2e.Result {
	return s.Write(tm.t, "", obj, func(client dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return client.Create(tm.t.Context(), obj, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	})
}

// events returns the objects that have a DuplicateHost Event, sorted.
func (tm team) events() []string {
	return slices.Sorted(strings.FieldsSeq(s.MustKubectl(tm.t, "", "get", "events", "-n", tm.ns, "--field-selector=reason=DuplicateHost",
		"-o", "jsonpath={.items[*].involvedObject.name}")))
}

// eventually waits until a value is as wanted.
func eventually[T any](t *testing.T, want T, get func() T) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if diff := cmp.Diff(want, get()); diff != "" {
			return fmt.Errorf("(-want +got):\n%s", diff)
		}
		return nil
	})
}

// awaitRefusal waits for what a cache must first show.
func awaitRefusal(t *testing.T, text string, write func() e2e.Result) {
	t.Helper()
	e2e.Eventually(t, func() error {
		if err := write().Err; err == nil || !strings.Contains(err.Error(), text) {
			return fmt.Errorf("got the error %v, want %q", err, text) //nolint:errorlint // it may be nil
		}
		return nil
	})
}

func (tm team) holders() cluster.Holders {
	holders, err := s.Holders(tm.t.Context(), tm.ns)
	e2e.Must(tm.t, err)
	return holders
}

// serve runs the fqdn job alone, on a ledger without the claims that earlier tests left.
func serve(t *testing.T, opts cluster.Options) *cluster.Deployment {
	t.Helper()
	if err := leases().Delete(t.Context(), leaseName, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		e2e.Must(t, err)
	}
	opts.Features = "fqdn"
	return s.Serve(t, opts)
}

func bystander(t *testing.T, allow func(name string) bool) {
	stop, err := s.StartBystander(t.Context(), allow)
	e2e.Must(t, err)
	t.Cleanup(func() { e2e.Must(t, stop()) })
}

func vetoAll(string) bool { return false }

const (
	leaseName        = "hostwarden-reservations"
	ledgerAnnotation = "hostwarden.io/reservations"
)

func leases() dynamic.ResourceInterface {
	return s.Dynamic.Resource(coordinationv1.SchemeGroupVersion.WithResource("leases")).Namespace(cluster.Namespace)
}

// ledger is the stored format, as the docs give it.
type ledger struct {
	Version  int
	LeaseUID string
	Floor    string
	Floors   map[string]string
	Claims   []struct{ FQDN, Name string }

	lease *unstructured.Unstructured
}

func readLedger(ctx context.Context) (l ledger, err error) {
	if l.lease, err = leases().Get(ctx, leaseName, metav1.GetOptions{}); err != nil {
		return l, err
	}
	if err := json.Unmarshal([]byte(l.lease.GetAnnotations()[ledgerAnnotation]), &l); err != nil {
		return l, err
	}
	if l.LeaseUID != string(l.lease.GetUID()) {
		return l, fmt.Errorf("the ledger is for Lease %q", l.LeaseUID)
	}
	return l, nil
}

// awaitLedger waits for a sound ledger with a number of claims.
func awaitLedger(t *testing.T, claims int) (l ledger) {
	t.Helper()
	e2e.Eventually(t, func() (err error) {
		if l, err = readLedger(t.Context()); err == nil && len(l.Claims) != claims {
			err = fmt.Errorf("the ledger has the claims %v, want %d", l.Claims, claims)
		}
		return err
	})
	return l
}
