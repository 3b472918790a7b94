package reservations

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
)

// Config configures a Reserver.
type Config struct {
	Classes index.Classes
	TTL     time.Duration
	// Namespace holds the ledger's Lease.
	Namespace string
	// InMemory keeps the ledger in this process, which is safe for exactly one replica.
	InMemory bool
}

// Reserver runs the protocol against a real cluster.
type Reserver struct {
	*protocol
	informers.Proxies
	// Lease keeps our copy of the ledger fresh, and is nil if that is in memory. The caller runs it.
	Lease *informers.Informer[coordinationv1.Lease]
	// Queue has one key, which stands for a call of tidy.
	Queue *informers.Queue[string]

	// tidyAt is when the earliest call is due that we have queued since the last began.
	tidyAt atomic.Pointer[time.Time]
}

// New returns a Reserver. It adds a handler to proxies, which must not be running yet.
func New(client *informers.Client, proxies informers.Proxies, config Config) *Reserver {
	p := newProtocol(config.Classes, config.TTL)
	r := &Reserver{protocol: p, Proxies: proxies, Queue: informers.NewQueue[string]("reservations")}
	p.cache, p.clock = proxies, realClock{}
	p.proxies = liveProxies{informers.NewResource[index.Proxy](client, index.ProxyResource())}
	p.tidyAfter = r.queueTidy
	proxies.OnChange(p.proxyChanged)
	if config.InMemory {
		p.leases = newMemoryLease()
		return r
	}
	lease := newClusterLease(client, config.Namespace)
	p.leases = lease
	r.Lease = informers.NewInformer(lease.resource, informers.Named(config.Namespace, leaseName), nil)
	r.Lease.OnChange(p.leaseChanged)
	return r
}

// queueTidy is called for every event, so it spares the queue the calls that an earlier one covers.
func (r *Reserver) queueTidy(delay time.Duration) {
	now := time.Now()
	at := now.Add(delay)
	if queued := r.tidyAt.Load(); queued != nil && queued.After(now) && !queued.After(at) {
		return
	}
	r.tidyAt.Store(&at)
	r.Queue.AddAfter(leaseName, delay+rand.N(tidyDelay/2)) // the jitter lets one replica tidy for all
}

// Run answers reservations and tidies the ledger until ctx ends. It touches nothing before the
// HTTPProxy API exists.
func (r *Reserver) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { r.runWriter(ctx) })
	if r.WaitSynced(ctx) {
		r.Queue.Add(leaseName)
	}
	r.Queue.Run(ctx, 1, func(ctx context.Context, _ string) error {
		r.tidyAt.Store(nil)
		return r.tidy(ctx)
	})
	wg.Wait()
}

// Pending returns the number of claims in the ledger.
func (r *Reserver) Pending() int { return len(r.book.page().ledger.Claims) }

// Conflicts returns how many of our writes to the ledger lost to another replica's.
func (r *Reserver) Conflicts() uint64 { return r.conflicts.Load() }
