package reservations

import (
	"context"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/util/wait"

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
}

// New returns a Reserver. It adds a handler to proxies, which must not be running yet.
func New(client *informers.Client, proxies informers.Proxies, config Config) *Reserver {
	p := newProtocol(config.Classes, config.TTL)
	r := &Reserver{protocol: p, Proxies: proxies, Queue: informers.NewQueue[string]("reservations")}
	p.cache, p.clock = proxies, realClock{}
	p.proxies = liveProxies{informers.NewResource[index.Proxy](client, index.ProxyResource())}
	p.tidyAfter = func(delay time.Duration) {
		// The jitter lets one replica tidy for all.
		r.Queue.AddAfter(leaseName, delay+wait.Jitter(tidyDelay/10, 4)-tidyDelay/10)
	}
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

// Run answers reservations and tidies the ledger until ctx ends. It touches nothing before the
// HTTPProxy API exists.
func (r *Reserver) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { r.runWriter(ctx) })
	if r.WaitSynced(ctx) {
		r.Queue.Add(leaseName)
	}
	r.Queue.Run(ctx, 1, func(ctx context.Context, _ string) error { return r.tidy(ctx) })
	wg.Wait()
}

// Pending returns the number of claims in the ledger.
func (r *Reserver) Pending() int { return len(r.book.page().ledger.Claims) }

// Conflicts returns how many of our writes to the ledger lost to another replica's.
func (r *Reserver) Conflicts() uint64 { return r.conflicts.Load() }
