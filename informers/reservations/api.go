package reservations

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// leaseTimeout bounds a request for the Lease. All reviews wait for the one writer, so a lost reply must
// leave them the time for another try.
const leaseTimeout = 2 * time.Second

// clusterLease is the leaseAPI of a real cluster. Only the writer uses it.
type clusterLease struct {
	resource  informers.Resource[coordinationv1.Lease]
	namespace string
	// timeout doubles after each request that runs out of it, so that a slow API server still gets heard.
	timeout time.Duration
}

func newClusterLease(client *informers.Client, namespace string) *clusterLease {
	resource := informers.NewResource[coordinationv1.Lease](client, coordinationv1.SchemeGroupVersion.WithResource("leases"))
	return &clusterLease{resource, namespace, leaseTimeout}
}

func (c *clusterLease) timed(ctx context.Context, do func(context.Context) (*coordinationv1.Lease, error)) (*coordinationv1.Lease, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	lease, err := do(ctx)
	c.timeout = min(max(2*time.Since(began), leaseTimeout), 4*leaseTimeout)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, errSlowLedger
	}
	return lease, err
}

func (c *clusterLease) read(ctx context.Context) (*coordinationv1.Lease, error) {
	return c.timed(ctx, func(ctx context.Context) (*coordinationv1.Lease, error) {
		return c.resource.Lookup(ctx, c.namespace, leaseName)
	})
}

func (c *clusterLease) write(ctx context.Context, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	return c.timed(ctx, func(ctx context.Context) (*coordinationv1.Lease, error) {
		if lease.ResourceVersion == "" {
			lease.Namespace, lease.Name = c.namespace, leaseName
			lease.Labels = map[string]string{"app.kubernetes.io/managed-by": "hostwarden"}
			stored, err := c.resource.Create(ctx, lease, informers.WriteOptions{})
			if apierrors.IsAlreadyExists(err) {
				return nil, errConflict
			}
			return stored, err
		}
		// The UID in the object keeps this from creating a Lease that has been deleted.
		stored, err := c.resource.Update(ctx, lease, informers.WriteOptions{})
		if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			return nil, errConflict
		}
		return stored, err
	})
}

// memoryLease is the leaseAPI of a lone replica. Only the writer uses it.
type memoryLease struct {
	lease  *coordinationv1.Lease
	writes int
}

func newMemoryLease(kinds []hosts.Kind) *memoryLease {
	const uid = "memory"
	empty := ledger{LeaseUID: uid}.withFloors()
	for _, kind := range kinds {
		empty.Floors[kind] = ""
	}
	return &memoryLease{writes: 1, lease: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		UID: uid, ResourceVersion: "1", Annotations: map[string]string{annotation: empty.encode(false)},
	}}}
}

func (m *memoryLease) read(context.Context) (*coordinationv1.Lease, error) { return m.lease, nil }

func (m *memoryLease) write(_ context.Context, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	m.writes++
	lease.ResourceVersion = strconv.Itoa(m.writes)
	m.lease = lease
	return lease, nil
}

type realClock struct{}

func (realClock) now() time.Time { return time.Now() }

func (realClock) wait(ctx context.Context, wake <-chan struct{}, limit time.Duration) {
	var timeout <-chan time.Time
	if limit > 0 {
		timeout = time.After(limit)
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-timeout:
	}
}

// ReadPending returns the objects that have a claim in the ledger of a namespace, as they will be
// once stored. With no ledger there are none.
func ReadPending(ctx context.Context, client *informers.Client, namespace string) ([]*hosts.Object, error) {
	lease, err := newClusterLease(client, namespace).resource.Lookup(ctx, namespace, leaseName)
	if lease == nil || err != nil {
		return nil, err
	}
	l, err := decodeLedger(lease.Annotations[annotation])
	if errors.Is(err, errNewerFormat) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the reservation ledger is garbled: %w", err)
	}
	var pending []*hosts.Object
	for _, c := range l.Claims {
		pending = append(pending, c.object())
	}
	return pending, nil
}
