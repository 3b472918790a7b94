package reservations

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

// claimTimeout is how long a request waits for the claim in its way to settle. The winner of a race
// is mostly stored by then, and an object that was created and deleted has mostly left the cache.
const claimTimeout = 500 * time.Millisecond

// reserve takes all the keys that a request wants, or none and says what is in the way. An error means
// that it could not tell before ctx ended, and that the request may be tried again.
func (p *protocol) reserve(ctx context.Context, want hosts.Want) (hosts.Outcome, error) {
	c := newClaim(p.idPrefix+strconv.FormatUint(p.ids.Add(1), 36), want, p.rules, p.ttl)
	if err := c.validate(); err != nil {
		return hosts.Outcome{}, err
	}
	// The API server would refuse this create after us, and leave its claim for the whole TTL.
	if o := want.Object; want.Create && p.cache.Get(o.Kind, o.Namespace, o.Name) != nil {
		if live, err := p.lookup(ctx, o); live != nil || err != nil {
			return hosts.Outcome{Exists: live != nil}, err
		}
	}
	var deadline time.Time
	for {
		stored, err := p.judgeConfirmed(ctx, want)
		if err != nil || !stored.Admitted() {
			return stored, err
		}
		result := p.submit(ctx, &request{claim: &c, want: want, partner: stored.Partner})
		switch {
		case result.cacheChanged:
		case result.blocker == nil:
			return hosts.Outcome{Key: result.key, Partner: result.partner}, result.err
		default:
			if deadline.IsZero() {
				deadline = p.clock.now().Add(claimTimeout)
			}
			if left, pending := p.waitForClaim(ctx, *result.blocker, deadline); pending {
				return p.blockedBy(ctx, result.blocker.object(), result.key, left), nil
			}
		}
	}
}

// blockedBy describes a claim that is in the way. Its object may be stored already, behind our cache's
// back, and then the host does not come free when the claim ends.
func (p *protocol) blockedBy(ctx context.Context, pending *hosts.Object, key hosts.Key, left time.Duration) hosts.Outcome {
	if p.enforces(pending.Kind) {
		if live, err := p.lookup(ctx, pending); err == nil && p.rules.Has(live, key) {
			return hosts.Outcome{Key: key, Holders: []*hosts.Object{live}}
		}
	}
	return hosts.Outcome{Key: key, Pending: pending, Remaining: left}
}

// judgeCached judges a request by the cache alone, and also returns the objects that this rests on.
func (p *protocol) judgeCached(want hosts.Want) (outcome hosts.Outcome, others []*hosts.Object) {
	outcome = p.rules.Judge(want, p.cache.Index())
	if outcome.Partner != nil {
		return outcome, []*hosts.Object{outcome.Partner}
	}
	return outcome, outcome.Holders
}

// judgeConfirmed is judgeCached with the first few of those objects read live. When the two disagree it
// waits for the cache, so that a create works right after a delete or an annotation.
func (p *protocol) judgeConfirmed(ctx context.Context, want hosts.Want) (hosts.Outcome, error) {
	for {
		cached, others := p.judgeCached(want)
		if len(others) == 0 {
			return cached, nil
		}
		read := min(len(others), hosts.MaxNamed)
		var confirmed []*hosts.Object
		for _, other := range others[:read] {
			live, err := p.lookup(ctx, other)
			if err != nil {
				return hosts.Outcome{}, err
			}
			if p.rules.Has(live, cached.Key) {
				confirmed = append(confirmed, live)
			}
		}
		contested := want
		contested.Keys = []hosts.Key{cached.Key}
		live := p.rules.Judge(contested,
			hosts.Index{Naming: func(string) []*hosts.Object { return slices.Concat(confirmed, others[read:]) }})
		switch {
		case len(confirmed) > 0 && !live.Admitted():
			return live, nil
		case live.Partner != nil && cached.Partner != nil:
			return cached, nil
		}
		if !p.waitUntil(ctx, time.Time{}, func() bool {
			_, now := p.judgeCached(want)
			return !slices.EqualFunc(now, others, sameVersion)
		}) {
			return hosts.Outcome{}, errCacheBehind
		}
	}
}

func sameVersion(a, b *hosts.Object) bool {
	return a.UID == b.UID && a.ResourceVersion == b.ResourceVersion
}

// lookup returns the stored object that has the kind and name of another, or nil.
func (p *protocol) lookup(ctx context.Context, o *hosts.Object) (*hosts.Object, error) {
	live, err := p.objects.Lookup(ctx, o.Kind, o.Namespace, o.Name)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", o, err)
	}
	return live, nil
}

// waitForClaim waits for a claim to finish, and if it does not, returns how long it still lasts.
func (p *protocol) waitForClaim(ctx context.Context, c claim, deadline time.Time) (left time.Duration, pending bool) {
	if !p.clock.now().Before(deadline) {
		left, _ = p.state.remaining(c, p.clock.now())
		return left, true
	}
	over := p.waitUntil(ctx, deadline, func() bool {
		var listed bool
		left, listed = p.state.remaining(c, p.clock.now())
		_, finished := p.finished(c)
		return finished || !listed
	})
	return left, !over
}
