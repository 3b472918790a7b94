package reservations

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

const (
	// cacheTimeout is how long one batch waits for the cache, before it looks for new and abandoned requests.
	cacheTimeout = 250 * time.Millisecond
	// maxYield bounds the pause in which a replica lets the others write.
	maxYield = 50 * time.Millisecond
	// maxBatchKeys is how many keys of one namespace a batch judges, unless one request has more.
	maxBatchKeys = 1000
)

// request is what the writer is asked for.
type request struct {
	// claim is nil for a cleanup, which only wants the ledger pruned and sound.
	claim *claim
	want  hosts.Want
	// partner is the cached holder whose handover has been confirmed live.
	partner *hosts.Object

	ctx context.Context
	// waitingFor is the error that the caller reports if its time runs out.
	waitingFor error
	// result may be read once done is closed.
	result result
	done   chan struct{}
}

func (r *request) isCleanup() bool { return r.claim == nil }
func (r *request) hasClaim() bool  { return r.claim != nil }

func (r *request) reply(result result) {
	r.result = result
	close(r.done)
}

// result is the writer's answer.
type result struct {
	// cacheChanged says that a holder has appeared in the cache, and must be confirmed live.
	cacheChanged bool
	// key is what blocker or partner has.
	key     hosts.Key
	blocker *claim
	partner *hosts.Object
	err     error
}

func (r result) admits() bool { return !r.cacheChanged && r.blocker == nil && r.err == nil }

// submit hands a request to the writer and waits for the result.
func (p *protocol) submit(ctx context.Context, r *request) result {
	r.ctx, r.done, r.waitingFor = ctx, make(chan struct{}), errSlowLedger
	p.mu.Lock()
	p.queued = append(p.queued, r)
	p.mu.Unlock()
	select {
	case p.wakeWriter <- struct{}{}:
	default:
	}
	p.clock.wait(ctx, r.done, 0)
	select {
	case <-r.done:
		return r.result
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		return result{err: r.waitingFor}
	}
}

// runWriter answers requests until ctx ends. Those that arrive during one write share the next.
func (p *protocol) runWriter(ctx context.Context) {
	var batch []*request
	var contendedUntil time.Time
	for ctx.Err() == nil {
		if len(batch) == 0 {
			p.clock.wait(ctx, p.wakeWriter, 0)
		}
		p.mu.Lock()
		batch, p.queued = append(batch, p.queued...), nil
		p.mu.Unlock()
		batch = slices.DeleteFunc(batch, func(r *request) bool { return r.ctx.Err() != nil })
		if len(batch) == 0 {
			continue
		}
		var later []*request
		batch, later = fairShare(batch)
		began, shared := p.clock.now(), len(batch) > 1
		again, err := p.processBatch(ctx, batch)
		switch now := p.clock.now(); {
		case errors.Is(err, errConflict):
			contendedUntil = now.Add(time.Second)
		case errors.Is(err, errCacheBehind), errors.Is(err, errSlowLedger):
		case err != nil:
			for _, r := range again {
				r.reply(result{err: err})
			}
			again = nil
		case shared && len(again) == 0 && now.Before(contendedUntil) && now.After(began):
			// The winner alone has the new version, and would beat the others again and again.
			p.clock.wait(ctx, nil, min(2*now.Sub(began), maxYield))
		}
		batch = append(again, later...)
		if err != nil {
			p.mu.Lock()
			for _, r := range batch {
				r.waitingFor = err
			}
			p.mu.Unlock()
		}
	}
}

// fairShare leaves for later what a namespace asks beyond its share, so that the others never wait for
// hundreds of its largest objects to be judged.
func fairShare(requests []*request) (batch, later []*request) {
	keys := map[string]int{}
	for _, r := range requests {
		if r.isCleanup() {
			batch = append(batch, r)
		} else if namespace := r.claim.Namespace; keys[namespace] < maxBatchKeys {
			batch, keys[namespace] = append(batch, r), keys[namespace]+len(r.want.Keys)
		} else {
			later = append(later, r)
		}
	}
	return batch, later
}

// processBatch makes one attempt at a batch, and returns the requests that it has not answered.
func (p *protocol) processBatch(ctx context.Context, batch []*request) (again []*request, err error) {
	epoch := p.cache.Epoch()
	// A restore may lie between two epochs, and give another Lease the version of our snapshot.
	readLive := p.state.setNeedsLiveRead(false) || epoch != 0 && epoch != p.epoch
	if readLive {
		if err := p.readLease(ctx); err != nil {
			return batch, err
		}
		p.epoch = epoch
	}
	if epoch == 0 || epoch != p.cache.Epoch() {
		if p.waitUntil(ctx, p.clock.now().Add(cacheTimeout), func() bool { return p.cache.Epoch() != 0 }) {
			return batch, errCacheBehind
		}
		// A cleanup has no deadline, and would have the informers retry without a pause for as long as they fail.
		for _, r := range batch {
			if r.isCleanup() {
				r.reply(result{err: errCacheBehind})
			}
		}
		return slices.DeleteFunc(batch, (*request).isCleanup), errCacheBehind
	}
	current := p.state.snapshot()
	if p.needsRepair(current) {
		return batch, p.repair(ctx, current, readLive)
	}

	// Pruning comes before the look at the cache: the other way round, an object could arrive in
	// between and be seen in neither. And the floors are checked after it, since an expiry can raise
	// one past our own cache.
	next := p.prune(current.ledger)
	pruned := len(next.Claims) < len(current.ledger.Claims) || len(next.Floors) < len(current.ledger.Floors)
	if slices.ContainsFunc(batch, (*request).hasClaim) && !p.reachedFloors(next) {
		if !slices.ContainsFunc(batch, (*request).isCleanup) {
			p.waitUntil(ctx, p.clock.now().Add(cacheTimeout), func() bool { return p.reachedFloors(next) })
			return batch, errCacheBehind
		}
		again = slices.DeleteFunc(slices.Clone(batch), (*request).isCleanup)
		batch = slices.DeleteFunc(batch, (*request).hasClaim)
	}

	results := make([]result, len(batch))
	mustWrite := false
	for i, r := range batch {
		if r.isCleanup() {
			mustWrite = mustWrite || pruned
			continue
		}
		results[i] = p.decide(next, r)
		if results[i].admits() && !r.want.DryRun {
			next.Claims = append(slices.DeleteFunc(next.Claims, r.claim.repeats), *r.claim)
			mustWrite = true
		}
	}
	if mustWrite {
		if err := p.writeLease(ctx, current, next); err != nil {
			return append(batch, again...), err
		}
	}
	if epoch != p.cache.Epoch() { // a watch ended while we relied on its cache
		return append(batch, again...), errCacheBehind
	}
	for i, r := range batch {
		// A write that succeeds proves our snapshot current. Otherwise only a live read does.
		if mustWrite || readLive || results[i].cacheChanged || r.isCleanup() {
			r.reply(results[i])
		} else {
			p.state.setNeedsLiveRead(true)
			again = append(again, r)
		}
	}
	return again, nil
}

// prune returns a copy of the ledger without the claims that have finished, and with the floors raised.
func (p *protocol) prune(l ledger) ledger {
	next := ledger{LeaseUID: l.LeaseUID, Floors: l.Floors}.withFloors()
	for _, c := range l.Claims {
		switch version, finished := p.finished(c); {
		case !finished:
			next.Claims = append(next.Claims, c)
		case !p.enforces(c.kind()):
			delete(next.Floors, c.kind()) // we cannot tell whether it was stored; a replica that can will find out
		case newer(version, next.Floors[c.kind()]):
			next.Floors[c.kind()] = version
		}
	}
	for kind := range next.Floors {
		if left, unused := p.unusedFloor(next, kind); unused && left <= 0 {
			delete(next.Floors, kind)
		}
	}
	return next
}

// decide judges a request against the cache and a pruned ledger whose floors the cache has reached.
func (p *protocol) decide(l ledger, r *request) result {
	stored, _ := p.judgeCached(r.want)
	if !stored.Admitted() || stored.Partner != nil && (r.partner == nil || r.partner.UID != stored.Partner.UID) {
		return result{cacheChanged: true}
	}
	res := p.judgeClaims(l, r.want, result{key: stored.Key, partner: stored.Partner})
	// A claim that repeats another takes its room.
	if res.admits() && !slices.ContainsFunc(l.Claims, r.claim.repeats) {
		res.err = l.roomFor(*r.claim)
	}
	return res
}

// judgeClaims looks for a claim in the way. One that the request may hand over with is not, as long as
// that makes no third.
func (p *protocol) judgeClaims(l ledger, want hosts.Want, res result) result {
	for _, other := range l.Claims {
		for position, host := range other.hosts() {
			i, _ := slices.BinarySearchFunc(want.Keys, host,
				func(key hosts.Key, host string) int { return strings.Compare(key.Host, host) })
			for ; i < len(want.Keys) && want.Keys[i].Host == host; i++ {
				switch key, pending := want.Keys[i], other.objectFor(position); {
				case !p.rules.IsRival(want, pending, key):
				case hosts.HandsOver(pending, want.Object) && (res.partner == nil || res.partner.SameName(pending)):
					res.key, res.partner = key, pending
				default:
					return result{key: key, blocker: new(other)}
				}
			}
		}
	}
	return res
}
