package informers

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
)

// election is one Lease, and how many replicas think that they lead.
type election struct {
	t       *testing.T
	mu      sync.Mutex
	lease   *coordinationv1.Lease
	version int
	leaders atomic.Int32
}

// replica is a candidate with its own way to the Lease.
type replica struct {
	*election
	coordinationclient.LeaseInterface
	// delay is how late each answer comes.
	delay                atomic.Int64
	cutOff, hangs, leads atomic.Bool
	// stop returns once the replica has.
	stop func()
}

func (r *replica) reach(ctx context.Context) error {
	if r.hangs.Load() {
		<-ctx.Done()
	}
	select {
	case <-ctx.Done():
	case <-time.After(time.Duration(r.delay.Load())):
	}
	if r.cutOff.Load() {
		return errors.New("connection refused")
	}
	return ctx.Err()
}

func (r *replica) Leases(string) coordinationclient.LeaseInterface { return r }

func (r *replica) Get(ctx context.Context, name string, _ metav1.GetOptions) (*coordinationv1.Lease, error) {
	if err := r.reach(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lease == nil {
		return nil, apierrors.NewNotFound(coordinationv1.Resource("leases"), name)
	}
	return r.lease.DeepCopy(), nil
}

func (r *replica) Create(ctx context.Context, lease *coordinationv1.Lease, _ metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return r.Update(ctx, lease, metav1.UpdateOptions{})
}

func (r *replica) Update(ctx context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	if err := r.reach(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lease != nil && lease.ResourceVersion != r.lease.ResourceVersion {
		return nil, apierrors.NewConflict(coordinationv1.Resource("leases"), lease.Name, errors.New("it has changed"))
	}
	r.version++
	r.lease = lease.DeepCopy()
	r.lease.ResourceVersion = strconv.Itoa(r.version)
	return r.lease.DeepCopy(), nil
}

// join starts a replica whose work takes a second to end.
func (e *election) join(identity string) *replica {
	r := &replica{election: e}
	ctx, cancel := context.WithCancel(klog.NewContext(e.t.Context(), klog.Logger{}))
	var running sync.WaitGroup
	running.Go(func() {
		lock := &resourcelock.LeaseLock{Client: r, LockConfig: resourcelock.ResourceLockConfig{Identity: identity}}
		campaign(ctx, lock, func(term context.Context) {
			if e.leaders.Add(1) > 1 {
				e.t.Errorf("%s leads beside another", identity)
			}
			r.leads.Store(true)
			<-term.Done()
			time.Sleep(time.Second)
			r.leads.Store(false)
			e.leaders.Add(-1)
		})
	})
	r.stop = func() {
		cancel()
		running.Wait()
	}
	e.t.Cleanup(r.stop)
	synctest.Wait()
	return r
}

func TestElection(t *testing.T) {
	const longestRetry = retryPeriod * 22 / 10
	for name, c := range map[string]struct {
		fault    func(leader *replica)
		wait     time.Duration
		passesOn bool
	}{
		"a leader stays":         {func(*replica) {}, time.Hour, false},
		"it stops":               {func(r *replica) { r.stop() }, longestRetry, true},
		"it is cut off":          {func(r *replica) { r.cutOff.Store(true) }, leaseDuration + 2*longestRetry, true},
		"its requests never end": {func(r *replica) { r.hangs.Store(true) }, leaseDuration + 2*longestRetry, true},
		"its answers come late":  {func(r *replica) { r.delay.Store(int64(4500 * time.Millisecond)) }, time.Hour, false},
		"it outlasts a short gap": {func(r *replica) {
			r.cutOff.Store(true)
			time.Sleep(renewDeadline / 2)
			r.cutOff.Store(false)
		}, time.Minute, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := &election{t: t}
				first, second := e.join("first"), e.join("second")
				time.Sleep(time.Minute + time.Second)
				c.fault(first)
				time.Sleep(c.wait)
				synctest.Wait()
				if first.leads.Load() == c.passesOn || second.leads.Load() != c.passesOn {
					t.Errorf("the first leads: %t, and the second: %t", first.leads.Load(), second.leads.Load())
				}
			})
		})
	}
}
