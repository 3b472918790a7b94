// Package reservations owns the guarantee that two objects which clash are never both admitted with one
// key, on any number of replicas. docs/reservations.md describes the protocol and what it assumes.
package reservations

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// objectCache is the informers on the enforced kinds. hostcache.Caches describes the methods.
type objectCache interface {
	Get(kind hosts.Kind, namespace, name string) *hosts.Object
	Index() hosts.Index
	Version(kind hosts.Kind) string
	Epoch() uint64
	Relist(kind hosts.Kind)
	ReportRestore()
}

// objectAPI reads the objects of the enforced kinds live.
type objectAPI interface {
	Lookup(ctx context.Context, kind hosts.Kind, namespace, name string) (*hosts.Object, error)
	EachVersion(ctx context.Context, kind hosts.Kind, visit func(version string)) error
	CurrentVersion(ctx context.Context, kind hosts.Kind) (string, error)
}

// leaseAPI reads and writes the ledger's Lease. Both return errSlowLedger if no answer comes in time.
type leaseAPI interface {
	// read returns nil if there is none.
	read(ctx context.Context) (*coordinationv1.Lease, error)
	// write creates a Lease that has no resourceVersion, and else updates it on that condition.
	// It returns errConflict if another write came first.
	write(ctx context.Context, lease *coordinationv1.Lease) (*coordinationv1.Lease, error)
}

// clock is the only way in which the protocol tells the time or blocks.
type clock interface {
	now() time.Time
	// wait returns when wake is ready, ctx ends or the limit passes. A limit of 0 is none.
	wait(ctx context.Context, wake <-chan struct{}, limit time.Duration)
}

var (
	errConflict    = errors.New("the reservation ledger keeps changing")
	errCacheBehind = errors.New("this replica's cache is behind the cluster")
	errSlowLedger  = errors.New("the reservation ledger did not answer in time")
)

// protocol is one replica's side of the reservation protocol. It starts no goroutine and blocks only
// through its interfaces, so that the simulation can run it step by step.
type protocol struct {
	rules   hosts.Rules
	kinds   []hosts.Kind
	ttl     time.Duration
	cache   objectCache
	objects objectAPI
	leases  leaseAPI
	clock   clock
	// enqueueCleanup asks for a call of cleanUp after a delay.
	enqueueCleanup func(time.Duration)

	state     *ledgerState
	lag       lagState
	idPrefix  string
	ids       atomic.Uint64
	conflicts atomic.Uint64
	// wakeWriter has room for one wake-up.
	wakeWriter chan struct{}
	// epoch is the cache's when the writer last read the Lease live. Only the writer uses it.
	epoch uint64

	// mu guards queued, the waitingFor in each request, and changed.
	mu     sync.Mutex
	queued []*request
	// changed is closed at the next change of the cache or the ledger; nil while nobody waits.
	changed chan struct{}
}

func newProtocol(rules hosts.Rules, kinds []hosts.Kind, ttl time.Duration) *protocol {
	return &protocol{rules: rules, kinds: kinds, ttl: ttl, state: newLedgerState(), idPrefix: rand.Text()[:10],
		wakeWriter: make(chan struct{}, 1)}
}

func (p *protocol) enforces(kind hosts.Kind) bool { return slices.Contains(p.kinds, kind) }

// reachedFloors reports whether the cache of each enforced kind has reached its floor. Versions compare
// only within one resource.
func (p *protocol) reachedFloors(l ledger) bool {
	return !slices.ContainsFunc(p.kinds, func(kind hosts.Kind) bool { return !reached(p.cache.Version(kind), l.Floors[kind]) })
}

// finished reports whether a claim may be dropped, and the version to which its floor must then rise.
func (p *protocol) finished(c claim) (version string, finished bool) {
	cached := p.cache.Get(c.kind(), c.Namespace, c.Name)
	if cached != nil && c.settledBy(cached.UID, cached.ResourceVersion) {
		return cached.ResourceVersion, true
	}
	return p.state.finished(c, cached != nil && cached.UID == c.UID)
}

// waitUntil waits for a condition on the cache or the ledger, and returns false if ctx ends or a
// deadline that is not zero passes first.
func (p *protocol) waitUntil(ctx context.Context, deadline time.Time, condition func() bool) bool {
	for {
		p.mu.Lock()
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		p.mu.Unlock()
		if condition() {
			return true
		}
		// A new list can move the cache's version without calling any handler.
		limit := 250 * time.Millisecond
		if !deadline.IsZero() {
			limit = min(limit, deadline.Sub(p.clock.now()))
		}
		if ctx.Err() != nil || limit <= 0 {
			return false
		}
		p.clock.wait(ctx, changed, limit)
	}
}

func (p *protocol) broadcast() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// objectChanged is the handler of the informers on the enforced kinds.
func (p *protocol) objectChanged(before, after *hosts.Object) {
	deleted := before != nil && (after == nil || after.UID != before.UID)
	if deleted {
		p.state.markDeleted(before.UID, before.ResourceVersion, p.clock.now())
	}
	p.broadcast()
	if deleted || len(p.state.snapshot().ledger.Claims) > 0 {
		p.enqueueCleanup(cleanupDelay)
	}
}

// leaseChanged is the handler of the informer on the Lease.
func (p *protocol) leaseChanged(before, after *coordinationv1.Lease) {
	if after == nil || before != nil && newer(before.ResourceVersion, after.ResourceVersion) {
		p.state.setNeedsLiveRead(true) // the event may be late, and only a live read can go back
		p.enqueueCleanup(0)
		return
	}
	p.observe(after, nil)
}

func (p *protocol) observe(lease *coordinationv1.Lease, replaces *snapshot) {
	if p.state.observe(lease, replaces, p.clock.now()) {
		p.cache.ReportRestore()
	}
	p.broadcast()
	p.enqueueCleanup(cleanupDelay)
}
