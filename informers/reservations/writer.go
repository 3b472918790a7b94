package reservations

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
)

const (
	// floorPatience is how long one round waits for the cache, before it looks for new and abandoned asks.
	floorPatience = 250 * time.Millisecond
	// watchPatience is how long the loser of a conflict waits for the watch to bring the winning
	// write, which is far cheaper than a read.
	watchPatience = 50 * time.Millisecond
	// maxYield bounds the pause in which a replica lets the others write.
	maxYield = 50 * time.Millisecond
)

// ask is a request to the writer.
type ask struct {
	// claim is nil for an ask that only wants the ledger swept and sound.
	claim  *claim
	dryRun bool

	ctx context.Context
	// waitingFor is the error that the asker reports if its time runs out.
	waitingFor error
	// answer may be read once done is closed.
	answer answer
	done   chan struct{}
}

// answer admits if it is zero.
type answer struct {
	// held says that a holder has appeared in the cache.
	held    bool
	blocker *claim
	err     error
}

// submit hands an ask to the writer and waits for the answer.
func (p *protocol) submit(ctx context.Context, a *ask) answer {
	a.ctx, a.done, a.waitingFor = ctx, make(chan struct{}), errSlowLedger
	p.mu.Lock()
	p.asks = append(p.asks, a)
	p.mu.Unlock()
	select {
	case p.work <- struct{}{}:
	default:
	}
	p.clock.wait(ctx, a.done, 0)
	select {
	case <-a.done:
		return a.answer
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		return answer{err: a.waitingFor}
	}
}

// runWriter answers asks until ctx ends. Those that arrive during one write share the next.
func (p *protocol) runWriter(ctx context.Context) {
	var batch []*ask
	var contendedUntil time.Time
	for ctx.Err() == nil {
		if len(batch) == 0 {
			p.clock.wait(ctx, p.work, 0)
		}
		p.mu.Lock()
		batch, p.asks = append(batch, p.asks...), nil
		p.mu.Unlock()
		if batch = slices.DeleteFunc(batch, func(a *ask) bool { return a.ctx.Err() != nil }); len(batch) == 0 {
			continue
		}
		began, shared := p.clock.now(), len(batch) > 1
		again, err := p.round(ctx, batch)
		switch now := p.clock.now(); {
		case errors.Is(err, errConflict):
			contendedUntil = now.Add(time.Second)
		case errors.Is(err, errCacheBehind):
		case err != nil:
			for _, a := range again {
				a.reply(answer{err: err})
			}
			again = nil
		case shared && len(again) == 0 && now.Before(contendedUntil) && now.After(began):
			// The winner alone has the new version, and would beat the others again and again.
			p.clock.wait(ctx, nil, min(2*now.Sub(began), maxYield))
		}
		if batch = again; err != nil {
			p.mu.Lock()
			for _, a := range batch {
				a.waitingFor = err
			}
			p.mu.Unlock()
		}
	}
}

func (a *ask) reply(answer answer) {
	a.answer = answer
	close(a.done)
}

// round makes one attempt at a batch, and returns the asks that it has not answered.
func (p *protocol) round(ctx context.Context, batch []*ask) (again []*ask, err error) {
	fresh := p.book.setDoubt(false)
	if fresh {
		if err := p.refresh(ctx); err != nil {
			return batch, err
		}
	}
	current := p.book.page()
	if current.fault != nil {
		return batch, p.repair(ctx, current, fresh)
	}

	// The sweep comes before the look at the index: the other way round, an object could arrive in
	// between and be seen in neither. And the floor is checked after it, since an expiry can raise
	// the floor past our own cache.
	next := p.sweep(current.ledger)
	swept := len(next.Claims) < len(current.ledger.Claims)
	if !reached(p.cache.Version(), next.Floor) && slices.ContainsFunc(batch, (*ask).wantsKey) {
		if !slices.ContainsFunc(batch, (*ask).tidies) {
			p.until(ctx, p.clock.now().Add(floorPatience), func() bool { return reached(p.cache.Version(), next.Floor) })
			return batch, errCacheBehind
		}
		again = slices.DeleteFunc(slices.Clone(batch), (*ask).tidies)
		batch = slices.DeleteFunc(batch, (*ask).wantsKey)
	}

	answers := make([]answer, len(batch))
	mustWrite := false
	for i, a := range batch {
		if a.tidies() {
			mustWrite = mustWrite || swept
			continue
		}
		if answers[i] = p.judge(next, *a.claim); answers[i] == (answer{}) && !a.dryRun {
			next.Claims = append(slices.DeleteFunc(next.Claims, a.claim.repeats), *a.claim)
			mustWrite = true
		}
	}
	if mustWrite {
		if err := p.write(ctx, current, next); err != nil {
			return append(batch, again...), err
		}
	}
	for i, a := range batch {
		// A write that succeeds proves our copy current. Otherwise only a live read does.
		if mustWrite || fresh || answers[i].held || a.tidies() {
			a.reply(answers[i])
		} else {
			p.book.setDoubt(true)
			again = append(again, a)
		}
	}
	return again, nil
}

func (a *ask) tidies() bool   { return a.claim == nil }
func (a *ask) wantsKey() bool { return a.claim != nil }

// sweep returns a copy of the ledger without the claims that have ended, and with the floor raised.
func (p *protocol) sweep(l ledger) ledger {
	next := ledger{LeaseUID: l.LeaseUID, Floor: l.Floor}
	for _, c := range l.Claims {
		version, ended := p.ended(c)
		if !ended {
			next.Claims = append(next.Claims, c)
		} else if newer(version, next.Floor) {
			next.Floor = version
		}
	}
	return next
}

// judge decides a claim against the cache and a swept ledger whose floor the cache has reached.
func (p *protocol) judge(l ledger, c claim) answer {
	proxy := c.proxy()
	if len(p.holders(proxy)) > 0 {
		return answer{held: true}
	}
	key := p.classes.KeyOf(proxy)
	for _, other := range l.Claims {
		// Of two objects with one name only one can exist at a time, so they never clash.
		if other.FQDN == c.FQDN && p.classes.Key(other.Class, other.FQDN) == key && !other.proxy().SameName(&proxy.Meta) {
			return answer{blocker: new(other)}
		}
	}
	if slices.ContainsFunc(l.Claims, c.repeats) {
		return answer{} // it takes the room of the one that it replaces
	}
	return answer{err: l.roomFor(c)}
}

func (p *protocol) refresh(ctx context.Context) error {
	before := p.book.page()
	lease, err := p.leases.read(ctx)
	if err != nil {
		p.book.setDoubt(true)
		return fmt.Errorf("reading the reservation ledger: %w", err)
	}
	p.adopt(lease, before)
	return nil
}

// repair takes a faulty ledger one step towards a sound one.
func (p *protocol) repair(ctx context.Context, current *page, fresh bool) error {
	if !fresh {
		p.book.setDoubt(true)
		return nil
	}
	if errors.Is(current.fault, errNewerFormat) {
		return current.fault
	}
	next := ledger{Claims: current.ledger.Claims}
	if errors.Is(current.fault, errForeignFloor) {
		floor, err := p.proxies.highestVersion(ctx)
		if err != nil {
			return fmt.Errorf("listing HTTPProxies for the reservation ledger: %w", err)
		}
		next.LeaseUID, next.Floor = current.lease.UID, floor
	}
	if err := p.write(ctx, current, next); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Rebuilt the reservation ledger", "reason", current.fault, "claims", len(next.Claims), "floor", next.Floor)
	return nil
}

// write stores a ledger, on condition that the Lease is still at the page it was made from.
func (p *protocol) write(ctx context.Context, from *page, next ledger) error {
	lease := &coordinationv1.Lease{}
	if from.lease != nil {
		*lease = *from.lease
		// This turns field tracking off, which would cost the API server more than the write itself.
		lease.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
	annotations := map[string]string{}
	maps.Copy(annotations, lease.Annotations)
	annotations[annotation] = next.encode()
	lease.Annotations = annotations

	stored, err := p.leases.write(ctx, lease)
	if errors.Is(err, errConflict) {
		p.conflicts.Add(1)
		klog.FromContext(ctx).V(4).Info("Another write to the reservation ledger came first")
		if !p.until(ctx, p.clock.now().Add(watchPatience), func() bool { return p.book.page() != from }) {
			p.book.setDoubt(true)
		}
		return err
	}
	if err != nil {
		p.book.setDoubt(true)
		return fmt.Errorf("writing the reservation ledger: %w", err)
	}
	p.adopt(stored, from)
	klog.FromContext(ctx).V(2).Info("Wrote the reservation ledger", "claims", len(next.Claims), "floor", next.Floor)
	return nil
}
