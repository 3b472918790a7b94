package informers

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
)

const leaderLease = "hostwarden-leader"

// Lead calls lead whenever this replica is elected, with a context that ends when it no longer leads.
// It campaigns until ctx ends, and gives the Lease up only after lead has returned.
func Lead(ctx context.Context, client *Client, namespace string, lead func(context.Context)) {
	host, _ := os.Hostname() // in a pod, its name
	lock := &leaseLock{
		leases:    NewResource[coordinationv1.Lease](client, coordinationv1.SchemeGroupVersion.WithResource("leases")),
		namespace: namespace,
		identity:  host + "_" + rand.Text()[:10],
	}
	for ctx.Err() == nil {
		serveTerm(ctx, lock, lead)
	}
	lock.release(ctx)
}

func serveTerm(ctx context.Context, lock *leaseLock, lead func(context.Context)) {
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lock,
		LeaseDuration: 15 * time.Second,
		RenewDeadline: 10 * time.Second,
		RetryPeriod:   2 * time.Second,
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
		klog.FromContext(ctx).Info("Leading", "identity", lock.identity)
		lead(term)
		klog.FromContext(ctx).Info("No longer leading")
		<-over
	case <-over:
	}
}

// leaseLock is a resourcelock.Interface on our own client, which reports missing permissions.
type leaseLock struct {
	leases              Resource[coordinationv1.Lease]
	namespace, identity string
	// lease is the one last read or written.
	lease *coordinationv1.Lease
}

func (l *leaseLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	if err := l.keep(l.leases.Get(ctx, l.namespace, leaderLease)); err != nil {
		return nil, nil, err
	}
	raw, err := json.Marshal(l.lease.Spec)
	return resourcelock.LeaseSpecToLeaderElectionRecord(&l.lease.Spec), raw, err
}

func (l *leaseLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.keep(l.leases.Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: leaderLease},
		Spec:       resourcelock.LeaderElectionRecordToLeaseSpec(&record),
	}, WriteOptions{}))
}

func (l *leaseLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	lease := *l.lease // the elector reads or creates before it updates
	lease.Spec = resourcelock.LeaderElectionRecordToLeaseSpec(&record)
	return l.keep(l.leases.Update(ctx, &lease, WriteOptions{}))
}

func (l *leaseLock) keep(lease *coordinationv1.Lease, err error) error {
	if err == nil {
		l.lease = lease
	}
	return err
}

// release spares the next leader the wait. The elector's own release would not wait for our work to end.
func (l *leaseLock) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	// A write that the shutdown cut short may have been stored, or may yet be.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := l.Get(ctx)
		if err != nil || record.HolderIdentity != l.identity {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		return l.Update(ctx, *record)
	})
	if err != nil && !apierrors.IsNotFound(err) {
		klog.FromContext(ctx).Error(err, "Cannot release the Lease; it will expire", "lease", l.Describe())
	}
}

func (l *leaseLock) RecordEvent(string) {}
func (l *leaseLock) Identity() string   { return l.identity }
func (l *leaseLock) Describe() string   { return l.namespace + "/" + leaderLease }
