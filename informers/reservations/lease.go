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

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// watchTimeout is how long the loser of a conflict waits for the watch to bring the winning write,
// which is far cheaper than a read.
const watchTimeout = 50 * time.Millisecond

func (p *protocol) readLease(ctx context.Context) error {
	before := p.state.snapshot()
	lease, err := p.leases.read(ctx)
	if err != nil {
		p.state.setNeedsLiveRead(true)
		return fmt.Errorf("reading the reservation ledger: %w", err)
	}
	p.observe(lease, before)
	return nil
}

// writeLease stores a ledger, on condition that the Lease is still at the snapshot it was made from.
func (p *protocol) writeLease(ctx context.Context, from *snapshot, next ledger) error {
	lease := &coordinationv1.Lease{}
	if from.lease != nil {
		*lease = *from.lease
		// This turns field tracking off, which would cost the API server more than the write itself.
		lease.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
	annotations := map[string]string{}
	maps.Copy(annotations, lease.Annotations)
	annotations[annotation] = next.encode(p.rules.ContoursOnly)
	lease.Annotations = annotations

	stored, err := p.leases.write(ctx, lease)
	if errors.Is(err, errConflict) {
		p.conflicts.Add(1)
		klog.FromContext(ctx).V(4).Info("Another write to the reservation ledger came first")
		if !p.waitUntil(ctx, p.clock.now().Add(watchTimeout), func() bool { return p.state.snapshot() != from }) {
			p.state.setNeedsLiveRead(true)
		}
		return err
	}
	if !maps.Equal(from.ledger.Floors, next.Floors) {
		p.lag.wrote(next.Floors) // also after an error, which may be a lost reply
	}
	if err != nil {
		p.state.setNeedsLiveRead(true)
		return fmt.Errorf("writing the reservation ledger: %w", err)
	}
	p.observe(stored, from)
	klog.FromContext(ctx).V(2).Info("Wrote the reservation ledger", "claims", len(next.Claims), "floors", next.Floors)
	return nil
}

// lacksFloor reports whether a ledger has no floor for a kind that can be used.
func (p *protocol) lacksFloor(l ledger, kind hosts.Kind) bool {
	floor, known := l.Floors[kind]
	return !known || p.lag.isFromTheFuture(kind, floor)
}

func (p *protocol) needsRepair(current *snapshot) bool {
	return current.err != nil || slices.ContainsFunc(p.kinds, func(kind hosts.Kind) bool { return p.lacksFloor(current.ledger, kind) })
}

// repair takes a faulty ledger one step towards a sound one.
func (p *protocol) repair(ctx context.Context, current *snapshot, readLive bool) error {
	if !readLive {
		p.state.setNeedsLiveRead(true)
		return nil
	}
	if errors.Is(current.err, errNewerFormat) {
		return current.err
	}
	next, reason := current.ledger.withFloors(), current.err
	if reason == nil {
		reason = errors.New("a kind's floor is missing, or from the future")
	}
	if current.err == nil || errors.Is(current.err, errForeignFloor) {
		next.LeaseUID = current.lease.UID
		for _, kind := range p.kinds {
			if !p.lacksFloor(next, kind) {
				continue
			}
			// The list's own version would not do: no watch on the kind need ever deliver it.
			highest := ""
			if err := p.objects.EachVersion(ctx, kind, func(version string) {
				if newer(version, highest) {
					highest = version
				}
			}); err != nil {
				return fmt.Errorf("listing %s for the reservation ledger: %w", kind.Resource().Resource, err)
			}
			next.Floors[kind] = highest
		}
	}
	if err := p.writeLease(ctx, current, next); err != nil {
		return err
	}
	p.lag.repaired()
	klog.FromContext(ctx).Info("Rebuilt the reservation ledger", "reason", reason, "claims", len(next.Claims), "floors", next.Floors)
	return nil
}
