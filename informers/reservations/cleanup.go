package reservations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// cleanupDelay gives the next request the chance to prune a settled claim with its own write.
const cleanupDelay = time.Second

// cleanUp ends the claims that no request has pruned, and repairs the ledger if it needs that.
// With nothing to do it makes no request.
func (p *protocol) cleanUp(ctx context.Context) error {
	if p.state.forgetDeleted(p.clock.now().Add(-p.ttl)) {
		p.enqueueCleanup(p.ttl)
	}
	current := p.state.snapshot()
	due := p.state.liveReadNeeded() || p.needsRepair(current)
	if errors.Is(current.err, errNewerFormat) && !p.state.liveReadNeeded() {
		return nil
	}
	// A replica that is stuck leaves settled claims to the others, or it would pass for the one in front.
	stuck := p.lag.stuckKind(p.kinds) != ""
	var failed error
	for _, c := range current.ledger.Claims {
		left, _ := p.state.remaining(c, p.clock.now())
		switch _, finished := p.finished(c); {
		case finished && (!stuck || left <= 0):
			due = true
		case left > 0:
			p.enqueueCleanup(left)
		default:
			if err := p.expire(ctx, c); err != nil {
				failed = err
			} else {
				due = true
			}
		}
	}
	for _, kind := range hosts.Kinds() {
		if left, unused := p.unusedFloor(current.ledger, kind); unused && left > 0 {
			p.enqueueCleanup(left)
		} else if unused {
			due = true
		}
	}
	if !due {
		return failed
	}
	switch err := p.submit(ctx, &request{}).err; {
	case errors.Is(err, errCacheBehind): // the informer has said why
		p.enqueueCleanup(3 * cleanupDelay)
	case err != nil && !errors.Is(err, errNewerFormat):
		return err
	}
	return failed
}

// unusedFloor reports whether a ledger has a floor for a kind that we do not enforce and that has no
// claim, and how long to keep it for the replicas that may. Without such floors, the ledger is in format 1 again.
func (p *protocol) unusedFloor(l ledger, kind hosts.Kind) (left time.Duration, unused bool) {
	_, known := l.Floors[kind]
	hasClaim := slices.ContainsFunc(l.Claims, func(c claim) bool { return c.kind() == kind })
	if !known || p.enforces(kind) || hasClaim {
		return 0, false
	}
	return p.ttl - p.state.floorAge(kind, p.clock.now()), true
}

// expire decides a claim whose TTL has passed. Our cache may lag by more than that, so only a live
// read can tell a write that was refused elsewhere from one that we have not seen yet.
func (p *protocol) expire(ctx context.Context, c claim) error {
	storedAt := ""
	if p.enforces(c.kind()) {
		live, err := p.lookup(ctx, c.object())
		if err != nil {
			return fmt.Errorf("checking whether an admitted write was stored: %w", err)
		}
		if live != nil && c.settledBy(live.UID, live.ResourceVersion) {
			storedAt = live.ResourceVersion
		}
	}
	p.state.markExpired(c, storedAt)
	klog.FromContext(ctx).V(2).Info("Reservation expired", "host", c.hosts()[0], "kind", c.kind(), "object",
		klog.KRef(c.Namespace, c.Name), "stored", storedAt != "")
	return nil
}
