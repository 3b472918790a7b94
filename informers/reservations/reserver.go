package reservations

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/informers/hostcache"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// Config configures a Reserver.
type Config struct {
	TTL time.Duration
	// Namespace holds the ledger's Lease.
	Namespace string
	// InMemory keeps the ledger in this process, which is safe for exactly one replica.
	InMemory bool
}

// Reserver runs the protocol against a real cluster. With its caches, it implements hosts.Registry.
type Reserver struct {
	*protocol
	*hostcache.Caches
	// Lease keeps our copy of the ledger fresh, and is nil if that is in memory. The caller runs it.
	Lease *informers.Informer[coordinationv1.Lease]
	// Queue has one key, which stands for a cleanup of the ledger.
	Queue *informers.Queue[string]

	// cleanupAt is when the earliest cleanup is due that we have queued since the last began.
	cleanupAt atomic.Pointer[time.Time]
}

// New returns a Reserver. It adds a handler to caches, which must not be running yet.
func New(client *informers.Client, caches *hostcache.Caches, config Config) *Reserver {
	p := newProtocol(caches.Rules(), caches.Kinds(), config.TTL)
	r := &Reserver{protocol: p, Caches: caches, Queue: informers.NewQueue[string]("reservations")}
	p.cache, p.objects, p.clock, p.enqueueCleanup = caches, caches, realClock{}, r.addCleanup
	caches.OnChange(p.objectChanged)
	if config.InMemory {
		p.leases = newMemoryLease(p.kinds)
		return r
	}
	lease := newClusterLease(client, config.Namespace)
	p.leases = lease
	r.Lease = informers.NewInformer(lease.resource, informers.Named(config.Namespace, leaseName), nil)
	r.Lease.OnChange(p.leaseChanged)
	return r
}

// addCleanup is called for every event, so it spares the queue the calls that an earlier one covers.
func (r *Reserver) addCleanup(delay time.Duration) {
	now := time.Now()
	at := now.Add(delay)
	if queued := r.cleanupAt.Load(); queued != nil && queued.After(now) && !queued.After(at) {
		return
	}
	r.cleanupAt.Store(&at)
	r.Queue.AddAfter(leaseName, delay+rand.N(cleanupDelay/2)) // the jitter lets one replica clean up for all
}

// Run answers reservations and cleans the ledger up until ctx ends. It touches nothing before the API
// of an enforced kind exists.
func (r *Reserver) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { r.runWriter(ctx) })
	if r.WaitSynced(ctx) {
		r.Queue.Add(leaseName)
		wg.Go(func() { r.runLagMonitor(ctx) })
	}
	r.Queue.Run(ctx, 1, func(ctx context.Context, _ string) error {
		r.cleanupAt.Store(nil)
		return r.cleanUp(ctx)
	})
	wg.Wait()
}

// Reserve implements hosts.Registry.
func (r *Reserver) Reserve(ctx context.Context, want hosts.Want) (hosts.Outcome, error) {
	return r.reserve(ctx, want)
}

// Err says why the replica should get no traffic although its caches are warm: another is ahead of it.
func (r *Reserver) Err() error { return r.lagError() }

// Pending returns the number of claims in the ledger.
func (r *Reserver) Pending() int { return len(r.state.snapshot().ledger.Claims) }

// Conflicts returns how many of our writes to the ledger lost to another replica's.
func (r *Reserver) Conflicts() uint64 { return r.conflicts.Load() }
