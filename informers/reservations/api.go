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

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

// liveProxies is the proxyAPI of a real cluster.
type liveProxies struct {
	resource informers.Resource[index.Proxy]
}

func (l liveProxies) get(ctx context.Context, namespace, name string) (*index.Proxy, error) {
	proxy, err := l.resource.Get(ctx, namespace, name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return proxy, err
}

// highestVersion is not the list's own version, which no watch on HTTPProxies need ever deliver.
func (l liveProxies) highestVersion(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	highest := ""
	_, err := l.resource.MetadataOnly().Each(ctx, informers.Selection{}, func(p *index.Proxy) {
		if newer(p.ResourceVersion, highest) {
			highest = p.ResourceVersion
		}
	})
	if apierrors.IsNotFound(err) {
		return "", nil // the CRD has been removed, and every HTTPProxy with it
	}
	return highest, err
}

// clusterLease is the leaseAPI of a real cluster.
type clusterLease struct {
	resource  informers.Resource[coordinationv1.Lease]
	namespace string
}

func newClusterLease(client *informers.Client, namespace string) clusterLease {
	return clusterLease{informers.NewResource[coordinationv1.Lease](client, coordinationv1.SchemeGroupVersion.WithResource("leases")), namespace}
}

func (c clusterLease) read(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, err := c.resource.Get(ctx, c.namespace, leaseName)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return lease, err
}

func (c clusterLease) write(ctx context.Context, lease *coordinationv1.Lease) (stored *coordinationv1.Lease, err error) {
	if lease.ResourceVersion == "" {
		lease.Namespace, lease.Name = c.namespace, leaseName
		lease.Labels = map[string]string{"app.kubernetes.io/managed-by": "hostwarden"}
		stored, err = c.resource.Create(ctx, lease, informers.WriteOptions{})
		if apierrors.IsAlreadyExists(err) {
			return nil, errConflict
		}
		return stored, err
	}
	// The UID in the object keeps this from creating a Lease that has been deleted.
	stored, err = c.resource.Update(ctx, lease, informers.WriteOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil, errConflict
	}
	return stored, err
}

// memoryLease is the leaseAPI of a lone replica. Only the writer uses it.
type memoryLease struct {
	lease  *coordinationv1.Lease
	writes int
}

func newMemoryLease() *memoryLease {
	const uid = "memory"
	return &memoryLease{writes: 1, lease: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		UID: uid, ResourceVersion: "1", Annotations: map[string]string{annotation: ledger{LeaseUID: uid}.encode()},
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

// ReadPending returns the HTTPProxies that have a claim in the ledger of a namespace, as they will be
// once stored. With no ledger there are none.
func ReadPending(ctx context.Context, client *informers.Client, namespace string) ([]*index.Proxy, error) {
	lease, err := newClusterLease(client, namespace).read(ctx)
	if lease == nil || err != nil {
		return nil, err
	}
	l, err := decodeLedger(lease.Annotations[annotation])
	if errors.Is(err, errNewerFormat) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the reservation ledger is garbled: %w", err)
	}
	var pending []*index.Proxy
	for _, c := range l.Claims {
		pending = append(pending, c.proxy())
	}
	return pending, nil
}
