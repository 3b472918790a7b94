package fqdn

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

func setLedger(t *testing.T, text string) {
	s.MustApply(t, "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s, namespace: %s, annotations: {%s: %q}}}",
		leaseName, cluster.Namespace, ledgerAnnotation, text)
}

func TestDamagedLedgerKeepsItsClaims(t *testing.T) {
	tm := newTeam(t)
	serve(t, cluster.Options{})
	bystander(t, vetoAll)
	tm.createWatched("pending", "x").Refused(t, "vetoed")
	for i, damage := range []func(){
		func() { e2e.Must(t, leases().Delete(t.Context(), leaseName, metav1.DeleteOptions{})) },
		func() { setLedger(t, `{"version":1,"claims":[{`) },
		func() { setLedger(t, "") },
	} {
		stored := tm.create(fmt.Sprint("p", i), fmt.Sprint("p", i)).Admitted(t)
		awaitLedger(t, 1)
		damage()
		if l := awaitLedger(t, 1); l.Floor != stored.GetResourceVersion() {
			t.Errorf("damage %d: the floor is %s, want %s", i, l.Floor, stored.GetResourceVersion())
		}
		tm.create("rival", "x").Refused(t, "is reserved for HTTPProxy "+tm.ns+"/pending")
	}
}

func TestRestoredLedgerLosesItsFloor(t *testing.T) {
	tm := newTeam(t)
	d := serve(t, cluster.Options{})
	stored := tm.create("a", "a").Admitted(t)
	d.Replicas[0].Stop()
	setLedger(t, fmt.Sprintf(`{"version":1,"leaseUID":"from-the-backup","floor":"999999999999","claims":[
		{"id":"1","class":"contour","fqdn":%q,"namespace":"old","name":"pending","uid":"u","ttlSeconds":60}]}`, tm.host("x")))
	e2e.Must(t, d.Replicas[0].Start(t.Context()))
	if l := awaitLedger(t, 1); l.Floor != stored.GetResourceVersion() {
		t.Errorf("the floor is %s, want %s", l.Floor, stored.GetResourceVersion())
	}
	tm.create("b", "x").Refused(t, "is reserved for HTTPProxy old/pending")
	tm.create("b", "b").Admitted(t)
}

func TestNewerLedgerIsLeftAlone(t *testing.T) {
	const newer = `{"version":3,"claims":{"shape":"unknown"}}`
	tm := newTeam(t)
	d := serve(t, cluster.Options{})
	stored := tm.create("a", "a").Admitted(t)
	awaitLedger(t, 0)
	setLedger(t, newer)
	answer, err := e2e.Post(s.Direct(t), d.Replicas[0], "/v1/validate", e2e.CreateReview(tm.proxy("b", "b")))
	e2e.Must(t, err)
	e2e.Contains(t, answer.Body, `"allowed":false`, `"retryAfterSeconds":1`, "a newer hostwarden wrote the reservation ledger")
	s.Patch(t, stored, `{"spec":{"routes":[]}}`).Admitted(t)
	if l, _ := readLedger(t.Context()); l.lease.GetAnnotations()[ledgerAnnotation] != newer {
		t.Errorf("the ledger is now %v", l.lease.GetAnnotations())
	}

	e2e.Must(t, leases().Delete(t.Context(), leaseName, metav1.DeleteOptions{}))
	tm.create("b", "b").Admitted(t)
}

func TestPendingClaimsAreCapped(t *testing.T) {
	d := serve(t, cluster.Options{})
	direct := s.Direct(t)
	// These reviews go straight to the replica, so nothing is stored and every claim stays.
	flood := func(tm team, size int) (admitted int64, refusal string) {
		var count atomic.Int64
		var last atomic.Value
		cluster.Parallel(50, size, func(i int) {
			long := fmt.Sprint(strings.Repeat("a", 60)+".", strings.Repeat("b", 60), ".c", i)
			answer, err := e2e.Post(direct, d.Replicas[0], "/v1/validate", e2e.CreateReview(tm.proxy(long, long)))
			if err == nil && answer.Response.Allowed {
				count.Add(1)
			} else {
				last.Store(fmt.Sprint(answer.Body, err))
			}
		})
		refusal, _ = last.Load().(string)
		return count.Load(), refusal
	}
	first := newTeam(t)
	admitted, refusal := flood(first, 150)
	e2e.Contains(t, refusal, `"code":429`, `too many reservations are pending in namespace \"`+first.ns)
	awaitLedger(t, int(admitted))
	newTeam(t).create("unharmed", "x").Admitted(t)

	for i := range 30 {
		_, refusal = flood(team{t, fmt.Sprint("flood-", i)}, max(150-40*i, 15))
	}
	e2e.Contains(t, refusal, `"code":429`, "too many reservations are pending in the cluster")
	newTeam(t).create("unharmed", "x").Admitted(t)
}

func TestCreatingWhatExistsLeavesNoClaim(t *testing.T) {
	tm := newTeam(t)
	serve(t, cluster.Options{})
	tm.create("a", "x").Admitted(t)
	before := awaitLedger(t, 0).lease.GetResourceVersion()
	for _, host := range []string{"x", "x", "y"} {
		if err := tm.create("a", host).Err; !apierrors.IsAlreadyExists(err) {
			t.Errorf("got %v, want AlreadyExists", err)
		}
	}
	if l := awaitLedger(t, 0); l.lease.GetResourceVersion() != before {
		t.Errorf("the ledger was written: %v", l.lease.GetAnnotations())
	}
	s.Delete(t, tm.proxy("a", ""))
	tm.create("a", "y").Admitted(t)
}

func TestLedgerFormatFollowsTheKinds(t *testing.T) {
	a, b := newTeam(t), newTeam(t)
	d := serve(t, cluster.Options{Values: append(cluster.HostValues(), "fqdn.reservationTTL=2s")})
	r, both := d.Replicas[0], d.Replicas[0].Args
	restart := func(args ...string) {
		r.Stop()
		r.Args = append(slices.Clone(both), args...)
		e2e.Must(t, r.Start(t.Context()))
	}
	format := func() int { return awaitLedger(t, 0).Version }
	a.take("Ingress", "first", a.host("x")).Admitted(t)
	eventually(t, 2, format)

	restart("--host-kinds=HTTPProxy")
	a.create("proxy", "p").Admitted(t)
	eventually(t, 1, format)
	unchecked := a.take("Ingress", "unchecked", a.host("y")).Admitted(t)

	restart()
	eventually(t, unchecked.GetResourceVersion(), func() string { return awaitLedger(t, 0).Floors["Ingress"] })
	b.take("HTTPProxy", "rival", a.host("y")).Refused(t, "is held by Ingress "+a.ns+"/unchecked")
}
