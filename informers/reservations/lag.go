package reservations

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

const (
	lagInterval = time.Second
	// maxLag is how long a cache may take to reach a floor before its watch counts as stuck.
	maxLag = 4 * time.Second
	// probeTimeout tells a stuck watch from a slow API server, which a list would only make slower.
	probeTimeout = 2 * time.Second
)

// lagState is what a replica knows of how far its caches are behind the floors.
type lagState struct {
	mu sync.Mutex
	// behind has an entry for each kind whose cache has yet to reach a floor.
	behind map[hosts.Kind]lag
	// written is the floors as this replica last changed them.
	written map[hosts.Kind]string
}

type lag struct {
	floor string
	// since is when the floor was first missed, or something was last done about that.
	since time.Time
	// stuck is set once the cache has been told to list afresh, and future if the cluster itself is
	// behind the floor.
	stuck, future bool
}

func (s *lagState) get(kind hosts.Kind) lag {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.behind[kind]
}

func (s *lagState) set(kind hosts.Kind, l lag) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.behind == nil {
		s.behind = map[hosts.Kind]lag{}
	}
	s.behind[kind] = l
}

func (s *lagState) stuckKind(kinds []hosts.Kind) hosts.Kind {
	for _, kind := range kinds {
		if s.get(kind).stuck {
			return kind
		}
	}
	return ""
}

func (s *lagState) isFromTheFuture(kind hosts.Kind, floor string) bool {
	l := s.get(kind)
	return l.future && reached(floor, l.floor)
}

func (s *lagState) repaired() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.behind, func(_ hosts.Kind, l lag) bool { return l.future })
}

func (s *lagState) wrote(floors map[hosts.Kind]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.written = floors
}

func (s *lagState) isLastWriterOf(floors map[hosts.Kind]string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Equal(s.written, floors)
}

// lagError says why the replica should get no traffic, if so. The replica that last moved the floors
// always should: if even that one is behind, none is in front, and all would be taken out at once.
func (p *protocol) lagError() error {
	kind := p.lag.stuckKind(p.kinds)
	if kind == "" || p.lag.isLastWriterOf(p.state.snapshot().ledger.Floors) {
		return nil
	}
	return fmt.Errorf("its cache of %s is behind another replica's; listing afresh", kind.Resource().Resource)
}

// runLagMonitor looks after the caches until ctx ends. It makes no request while they keep up.
func (p *protocol) runLagMonitor(ctx context.Context) {
	for ctx.Err() == nil {
		for _, kind := range p.kinds {
			p.checkLag(ctx, kind)
		}
		p.clock.wait(ctx, nil, lagInterval)
	}
}

func (p *protocol) checkLag(ctx context.Context, kind hosts.Kind) {
	floor, version, l := p.state.snapshot().ledger.Floors[kind], p.cache.Version(kind), p.lag.get(kind)
	// On a busy cluster a sound cache is always a little behind the latest floor, so the aim stays fixed.
	if reached(version, l.floor) || newer(l.floor, floor) {
		l = lag{}
		if !reached(version, floor) {
			l = lag{floor: floor, since: p.clock.now()}
		}
		p.lag.set(kind, l)
		return
	}
	if p.clock.now().Sub(l.since) < maxLag || p.cache.Epoch() == 0 {
		return
	}
	probe, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	live, err := p.objects.CurrentVersion(probe, kind)
	l.since = p.clock.now()
	switch logger := klog.FromContext(ctx); {
	case err != nil:
		logger.V(2).Info("A cache is behind, and the API server is slow or away", "kind", kind, "reason", err)
	case !reached(live, l.floor):
		l.future = true
		defer p.enqueueCleanup(0)
	default:
		logger.Info("A cache stays behind the reservation ledger; listing afresh", "kind", kind, "cached", version, "floor", l.floor)
		l.stuck = true
		p.cache.Relist(kind)
	}
	p.lag.set(kind, l)
}
