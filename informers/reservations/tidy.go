package reservations

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/klog/v2"
)

// tidyDelay gives the next request the chance to sweep up a settled claim with its own write.
const tidyDelay = time.Second

// tidy ends the claims that no request has swept up, and repairs the ledger if it needs that.
// With nothing to do it makes no request.
func (p *protocol) tidy(ctx context.Context) error {
	if p.book.forgetDeleted(p.clock.now().Add(-p.ttl)) {
		p.tidyAfter(p.ttl)
	}
	current := p.book.page()
	due := p.book.inDoubt() || current.fault != nil
	if errors.Is(current.fault, errNewerFormat) && !p.book.inDoubt() {
		return nil
	}
	var failed error
	for _, c := range current.ledger.Claims {
		if _, ended := p.ended(c); ended {
			due = true
		} else if left, _ := p.book.remaining(c, p.clock.now()); left > 0 {
			p.tidyAfter(left)
		} else if err := p.expire(ctx, c); err != nil {
			failed = err
		} else {
			due = true
		}
	}
	if !due {
		return failed
	}
	if err := p.submit(ctx, &ask{}).err; err != nil && !errors.Is(err, errNewerFormat) {
		return err
	}
	return failed
}

// expire decides a claim whose TTL has passed. Our cache may lag by more than that, so only a live
// read can tell a write that was refused elsewhere from one that we have not seen yet.
func (p *protocol) expire(ctx context.Context, c claim) error {
	live, err := p.proxies.get(ctx, c.Namespace, c.Name)
	if err != nil {
		return fmt.Errorf("checking whether HTTPProxy %s/%s was stored: %w", c.Namespace, c.Name, err)
	}
	storedAt := ""
	if live != nil && c.settledBy(live.UID, live.ResourceVersion) {
		storedAt = live.ResourceVersion
	}
	p.book.noteExpired(c, storedAt)
	klog.FromContext(ctx).V(2).Info("Reservation expired", "host", c.FQDN, "object", klog.KRef(c.Namespace, c.Name), "stored", storedAt != "")
	return nil
}
