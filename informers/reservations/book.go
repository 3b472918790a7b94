package reservations

import (
	"errors"
	"maps"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
)

var (
	errNoLease      = errors.New("the Lease does not exist")
	errForeignFloor = errors.New("the Lease is new or restored")
)

// page is one version of the Lease. It is never changed.
type page struct {
	// lease is nil if there is none.
	lease *coordinationv1.Lease
	// ledger has the last claims seen if the Lease is missing or cannot be read.
	ledger ledger
	// fault says why no verdict may rest on this page.
	fault error
}

// book is what one replica knows of the ledger and its claims.
type book struct {
	mu      sync.Mutex
	current *page
	// doubted makes the next round begin with a live read.
	doubted bool
	// firstSeen times each claim on our own clock, since the clocks of replicas differ.
	firstSeen map[string]time.Time
	// expired has, for each claim past its TTL, the version at which a live GET found it stored, or "".
	expired map[string]string
	// deleted remembers objects that left the cache, so that their claims still settle.
	deleted map[types.UID]deletion
}

type deletion struct {
	version string
	at      time.Time
}

func newBook() *book {
	return &book{
		current: &page{fault: errNoLease}, doubted: true,
		expired: map[string]string{}, deleted: map[types.UID]deletion{},
	}
}

func (b *book) page() *page {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.current
}

// setDoubt sets the doubt and returns what it was.
func (b *book) setDoubt(doubt bool) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	was := b.doubted
	b.doubted = doubt
	return was
}

func (b *book) inDoubt() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.doubted
}

// adopt takes a version of the Lease, or with nil its absence, if that is newer than the page we have.
// A live answer passes the page from before its request, and then also wins over that one by right:
// versions start again when etcd is restored.
func (b *book) adopt(lease *coordinationv1.Lease, replaces *page, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	last := b.current
	switch {
	case lease != nil && (last.lease == nil || newer(lease.ResourceVersion, last.lease.ResourceVersion)):
	case last != replaces:
		// The watch has overtaken the answer. If the two disagree on which Lease there is, ask again.
		b.doubted = b.doubted || replaces != nil && (lease == nil || last.lease.UID != lease.UID)
		return
	case lease != nil && lease.ResourceVersion == last.lease.ResourceVersion && lease.UID == last.lease.UID:
		return
	}
	b.current = readPage(lease, last.ledger.Claims)

	firstSeen := make(map[string]time.Time, len(b.current.ledger.Claims))
	for _, c := range b.current.ledger.Claims {
		seen, known := b.firstSeen[c.ID]
		if !known {
			seen = now
		}
		firstSeen[c.ID] = seen
	}
	b.firstSeen = firstSeen
	maps.DeleteFunc(b.expired, func(id, _ string) bool { return firstSeen[id].IsZero() })
}

func readPage(lease *coordinationv1.Lease, lastClaims []claim) *page {
	if lease == nil {
		return &page{ledger: ledger{Claims: lastClaims}, fault: errNoLease}
	}
	l, err := decodeLedger(lease.Annotations[annotation])
	switch {
	case err != nil:
		return &page{lease: lease, ledger: ledger{Claims: lastClaims}, fault: err}
	case l.LeaseUID != lease.UID:
		return &page{lease: lease, ledger: l, fault: errForeignFloor}
	}
	return &page{lease: lease, ledger: l}
}

// remaining returns how long a claim still lasts, and whether it is in the ledger at all.
func (b *book) remaining(c claim, now time.Time) (time.Duration, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen, known := b.firstSeen[c.ID]
	if !known {
		return c.ttl(), false
	}
	return c.ttl() - now.Sub(seen), true
}

func (b *book) noteExpired(c claim, storedAt string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expired[c.ID] = storedAt
}

func (b *book) noteDeleted(uid types.UID, version string, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.deleted[uid] = deletion{version, now}
}

// forgetDeleted drops old deletions and reports whether any is left. Without one, a claim only
// waits for its expiry.
func (b *book) forgetDeleted(before time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.deleted, func(_ types.UID, d deletion) bool { return !d.at.After(before) })
	return len(b.deleted) > 0
}

// ended is protocol.ended for the claims whose object is not in the cache.
func (b *book) ended(c claim) (version string, ended bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if d, gone := b.deleted[c.UID]; gone && c.settledBy(c.UID, d.version) {
		return d.version, true
	}
	version, ended = b.expired[c.ID]
	return version, ended
}
