package informers

import (
	"context"
	"crypto/rand"
	"os"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
)

// LeaderLease is the name of the Lease by which the replicas elect the one that writes.
const LeaderLease = "hostwarden-leader"

const (
	// leaseDuration is how long the others wait after they have last seen the Lease change, each by its own clock.
	leaseDuration = 15 * time.Second
	// renewDeadline is how long a leader tries to renew the Lease before it stops.
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// Lead calls lead whenever this replica is elected, with a context that ends when it no longer leads.
// It campaigns until ctx ends, and gives the Lease up only after lead has returned.
func Lead(ctx context.Context, client *Client, namespace string, lead func(context.Context)) {
	host, _ := os.Hostname() // in a pod, its name
	resource := NewResource[coordinationv1.Lease](client, coordinationv1.SchemeGroupVersion.WithResource("leases"))
	campaign(ctx, &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: LeaderLease},
		Client:     leases{resource: resource},
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()[:10]},
	}, lead)
}

func campaign(ctx context.Context, lock resourcelock.Interface, lead func(context.Context)) {
	for ctx.Err() == nil {
		serveTerm(ctx, lock, lead)
	}
	release(ctx, lock)
}

func serveTerm(ctx context.Context, lock resourcelock.Interface, lead func(context.Context)) {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lock,
		LeaseDuration: leaseDuration,
		RenewDeadline: renewDeadline,
		RetryPeriod:   retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { elected <- term },
			OnStoppedLeading: func() {},
		},
	})
	utilruntime.Must(err) // the configuration is constant
	over := make(chan struct{})
	go func() {
		defer close(over)
		elector.Run(ctx)
	}()
	select {
	case term := <-elected:
		klog.FromContext(ctx).Info("Leading", "identity", lock.Identity())
		lead(term)
		klog.FromContext(ctx).Info("No longer leading")
		<-over
	case <-over:
	}
}

// release spares the next leader the wait. The elector's own release would not wait for our work to end.
func release(ctx context.Context, lock resourcelock.Interface) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	// A write that the shutdown cut short may have been stored, or may yet be.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lock.Get(ctx)
		if err != nil || record.HolderIdentity != lock.Identity() {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		return lock.Update(ctx, *record)
	})
	if err != nil && !apierrors.IsNotFound(err) {
		klog.FromContext(ctx).Error(err, "Cannot release the Lease; it will expire", "lease", lock.Describe())
	}
}

// leases sends a LeaseLock's three kinds of request through our client, which reports missing permissions.
type leases struct {
	coordinationclient.LeaseInterface
	resource  Resource[coordinationv1.Lease]
	namespace string
}

func (l leases) Leases(namespace string) coordinationclient.LeaseInterface {
	l.namespace = namespace
	return l
}

func (l leases) Get(ctx context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	return l.resource.Get(ctx, l.namespace, name)
}

func (l leases) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.resource.Create(ctx, lease, WriteOptions{})
}

func (l leases) Update(ctx context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	return l.resource.Update(ctx, lease, WriteOptions{})
}
