// Package reservations owns the guarantee that two HTTPProxies are never both admitted with one key,
// on any number of replicas. docs/architecture.md describes the protocol and what it assumes.
package reservations

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hostwarden/hostwarden/index"
)

// claimPatience is how long a request waits for the claim in its way to settle. The winner of a race
// is mostly stored by then, and an object that was created and deleted has mostly left the cache.
const claimPatience = 500 * time.Millisecond

// proxyCache is the informer on HTTPProxies.
type proxyCache interface {
	Get(namespace, name string) *index.Proxy
	ByFQDN(fqdn string) []*index.Proxy
	Version() string
}

// proxyAPI reads HTTPProxies live.
type proxyAPI interface {
	// get returns nil for one that does not exist.
	get(ctx context.Context, namespace, name string) (*index.Proxy, error)
	// highestVersion returns that of the most recently written one, or "" if there is none.
	highestVersion(ctx context.Context) (string, error)
}

// leaseAPI reads and writes the ledger's Lease.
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
	errCacheBehind = errors.New("this replica's HTTPProxy cache is behind the cluster")
	errSlowLedger  = errors.New("the reservation ledger did not answer in time")
)

// protocol is one replica's side of the reservation protocol. It starts no goroutine and blocks only
// through its interfaces, so that the simulation can run it step by step.
type protocol struct {
	classes index.Classes
	ttl     time.Duration
	cache   proxyCache
	proxies proxyAPI
	leases  leaseAPI
	clock   clock
	// tidyAfter asks for a call of tidy.
	tidyAfter func(time.Duration)

	book      *book
	idPrefix  string
	ids       atomic.Uint64
	conflicts atomic.Uint64
	// work wakes the writer.
	work chan struct{}

	// mu guards asks, the waitingFor in each, and changed.
	mu   sync.Mutex
	asks []*ask
	// changed is closed at the next change of the cache or the ledger; nil while nobody waits.
	changed chan struct{}
}

func newProtocol(classes index.Classes, ttl time.Duration) *protocol {
	return &protocol{classes: classes, ttl: ttl, book: newBook(), idPrefix: rand.Text()[:10], work: make(chan struct{}, 1)}
}

// Reserve takes a key for a request, or says what is in the way. An error means that it could not
// tell before ctx ended, and that the request may be tried again.
func (p *protocol) Reserve(ctx context.Context, want index.Want) (*index.Obstacle, error) {
	c := p.newClaim(want)
	if err := c.validate(); err != nil {
		return nil, err
	}
	var impatientAt time.Time
	for {
		holder, err := p.confirmedHolder(ctx, want.Proxy)
		if err != nil {
			return nil, err
		}
		if holder != nil {
			return &index.Obstacle{Holder: holder}, nil
		}
		answer := p.submit(ctx, &ask{claim: &c, dryRun: want.DryRun})
		switch {
		case answer.held:
		case answer.blocker == nil:
			return nil, answer.err
		default:
			if impatientAt.IsZero() {
				impatientAt = p.clock.now().Add(claimPatience)
			}
			if left, pending := p.outwait(ctx, *answer.blocker, impatientAt); pending {
				return p.obstacle(ctx, answer.blocker.proxy(), left), nil
			}
		}
	}
}

// obstacle describes a claim that is in the way. Its object may be stored already, behind our cache's
// back, and then the host does not come free when the claim ends.
func (p *protocol) obstacle(ctx context.Context, claimed *index.Proxy, left time.Duration) *index.Obstacle {
	if live, err := p.liveHolder(ctx, claimed); err == nil && live != nil {
		return &index.Obstacle{Holder: live}
	}
	return &index.Obstacle{Pending: claimed, Remaining: left}
}

func (p *protocol) newClaim(want index.Want) claim {
	return claim{
		ID:    p.idPrefix + strconv.FormatUint(p.ids.Add(1), 36),
		Class: want.Proxy.Class, FQDN: want.Proxy.FQDN,
		Namespace: want.Proxy.Namespace, Name: want.Proxy.Name, UID: want.Proxy.UID,
		OldVersion: want.OldVersion,
		TTLSeconds: int((p.ttl + time.Second - 1) / time.Second),
	}
}

func (p *protocol) holders(proxy *index.Proxy) []*index.Proxy {
	return p.classes.Rivals(proxy, p.cache.ByFQDN(proxy.FQDN))
}

// confirmedHolder returns an object that holds the key both in the cache and live, or nil if the
// cache has none. When the two disagree it waits for the cache, so that delete-then-create works.
func (p *protocol) confirmedHolder(ctx context.Context, proxy *index.Proxy) (*index.Proxy, error) {
	for {
		cached := p.holders(proxy)
		if len(cached) == 0 {
			return nil, nil
		}
		for _, holder := range cached {
			if live, err := p.liveHolder(ctx, holder); live != nil || err != nil {
				return live, err
			}
		}
		if !p.until(ctx, time.Time{}, func() bool { return !slices.Equal(p.holders(proxy), cached) }) {
			return nil, errCacheBehind
		}
	}
}

// liveHolder returns the stored object of a name if it has the key that we suppose, and else nil.
func (p *protocol) liveHolder(ctx context.Context, supposed *index.Proxy) (*index.Proxy, error) {
	live, err := p.proxies.get(ctx, supposed.Namespace, supposed.Name)
	if err != nil {
		return nil, fmt.Errorf("checking whether HTTPProxy %s still holds it: %w", supposed.ID(), err)
	}
	if p.classes.KeyOf(live) != p.classes.KeyOf(supposed) {
		return nil, nil
	}
	return live, nil
}

// outwait waits for a claim to end, and if it does not, returns how long it still lasts.
func (p *protocol) outwait(ctx context.Context, c claim, deadline time.Time) (left time.Duration, pending bool) {
	if !p.clock.now().Before(deadline) {
		left, _ = p.book.remaining(c, p.clock.now())
		return left, true
	}
	over := p.until(ctx, deadline, func() bool {
		var listed bool
		left, listed = p.book.remaining(c, p.clock.now())
		_, ended := p.ended(c)
		return ended || !listed
	})
	return left, !over
}

// ended reports whether a claim may be dropped, and the version to which the floor must then rise.
func (p *protocol) ended(c claim) (version string, ended bool) {
	if cached := p.cache.Get(c.Namespace, c.Name); cached != nil && c.settledBy(cached.UID, cached.ResourceVersion) {
		return cached.ResourceVersion, true
	}
	return p.book.ended(c)
}

// until waits for a condition on the cache or the ledger, and returns false if ctx ends or a
// deadline that is not zero passes first.
func (p *protocol) until(ctx context.Context, deadline time.Time, condition func() bool) bool {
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

func (p *protocol) announceChange() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// proxyChanged is the handler of the informer on HTTPProxies.
func (p *protocol) proxyChanged(before, after *index.Proxy) {
	deleted := before != nil && (after == nil || after.UID != before.UID)
	if deleted {
		p.book.noteDeleted(before.UID, before.ResourceVersion, p.clock.now())
	}
	p.announceChange()
	if deleted || len(p.book.page().ledger.Claims) > 0 {
		p.tidyAfter(tidyDelay)
	}
}

// leaseChanged is the handler of the informer on the Lease.
func (p *protocol) leaseChanged(_, after *coordinationv1.Lease) {
	if after == nil {
		p.book.setDoubt(true) // the event may be late, and the Lease back already
		p.tidyAfter(0)
		return
	}
	p.adopt(after, nil)
}

func (p *protocol) adopt(lease *coordinationv1.Lease, replaces *page) {
	p.book.adopt(lease, replaces, p.clock.now())
	p.announceChange()
	p.tidyAfter(tidyDelay)
}
