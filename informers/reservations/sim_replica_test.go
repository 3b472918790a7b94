package reservations

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
)

var errNetwork = errors.New("the network failed")

// change is a watch event.
type change struct{ before, after *index.Proxy }

// simReplica is the real protocol, with the model behind each of its interfaces.
type simReplica struct {
	*protocol
	sim  *sim
	name string
	skew time.Duration

	cached  map[string]*index.Proxy
	version string
	// proxyEvents and leaseEvents count the events that the watches have delivered.
	proxyEvents, leaseEvents int
	// unhandled are in the cache, and have not reached the handler yet.
	unhandled []change

	frozenUntil, leaseFrozenUntil, pausedUntil time.Time
	// tidyAt is zero while no tidy is queued.
	tidyAt  time.Time
	tidying bool
}

func (s *sim) startReplica() *simReplica {
	s.started++
	r := &simReplica{
		protocol: newProtocol(s.classes, simTTL), sim: s, name: fmt.Sprint("replica-", s.started),
		skew: time.Duration(s.random.IntN(7200)-3600) * time.Second, cached: map[string]*index.Proxy{},
		leaseEvents: max(len(s.leaseLog)-1, 0), tidyAt: s.now,
	}
	r.idPrefix = r.name + "."
	r.cache, r.proxies, r.leases, r.clock = r, r, r, r
	r.tidyAfter = func(delay time.Duration) {
		if at := s.now.Add(delay); r.tidyAt.IsZero() || at.Before(r.tidyAt) {
			r.tidyAt = at
		}
	}
	r.relist()
	s.spawn(r, func() { r.runWriter(quiet()) })
	return r
}

func quiet() context.Context { return klog.NewContext(context.Background(), klog.Logger{}) }

// deliver moves one of the replica's informers or its queue on by a step, and reports whether it could.
func (r *simReplica) deliver() bool {
	s := r.sim
	steps := [...]func() bool{r.deliverProxy, r.deliverToHandler, r.deliverLease, r.startTidy}
	start := s.random.IntN(len(steps))
	for n := range steps {
		if !s.now.Before(r.pausedUntil) && steps[(start+n)%len(steps)]() {
			return true
		}
	}
	return false
}

func (r *simReplica) deliverProxy() bool {
	if r.proxyEvents == len(r.sim.proxyLog) || r.sim.now.Before(r.frozenUntil) {
		return false
	}
	event := r.sim.proxyLog[r.proxyEvents]
	r.proxyEvents++
	if event.after == nil {
		delete(r.cached, event.before.Name)
		r.version = event.before.ResourceVersion
	} else {
		r.cached[event.after.Name], r.version = event.after, event.after.ResourceVersion
	}
	r.unhandled = append(r.unhandled, event)
	r.sim.logf("%s: its cache is at %s", r.name, r.version)
	return true
}

func (r *simReplica) deliverToHandler() bool {
	if len(r.unhandled) == 0 {
		return false
	}
	r.proxyChanged(r.unhandled[0].before, r.unhandled[0].after)
	r.unhandled = r.unhandled[1:]
	return true
}

func (r *simReplica) deliverLease() bool {
	if r.leaseEvents == len(r.sim.leaseLog) || r.sim.now.Before(r.leaseFrozenUntil) {
		return false
	}
	r.leaseChanged(nil, r.sim.leaseLog[r.leaseEvents])
	r.leaseEvents++
	return true
}

func (r *simReplica) startTidy() bool {
	if r.tidying || r.tidyAt.IsZero() || r.sim.now.Before(r.tidyAt) {
		return false
	}
	r.tidying, r.tidyAt = true, time.Time{}
	r.sim.spawn(r, func() {
		if err := r.tidy(quiet()); err != nil {
			r.tidyAfter(time.Second)
		}
		r.tidying = false
	})
	return true
}

// relist replaces the cache. What came and went since the last event is never seen, and a deletion
// is reported with the last state that was cached.
func (r *simReplica) relist() {
	s := r.sim
	for _, name := range simNames {
		if before, after := r.cached[name], s.stored[name]; before != after {
			r.unhandled = append(r.unhandled, change{before, after})
		}
	}
	r.cached, r.version, r.proxyEvents = maps.Clone(s.stored), fmt.Sprint(s.revision), len(s.proxyLog)
	s.logf("%s: lists at %s", r.name, r.version)
}

func (r *simReplica) Get(_, name string) *index.Proxy {
	r.sim.pause()
	return r.cached[name]
}

func (r *simReplica) ByFQDN(fqdn string) []*index.Proxy {
	r.sim.pause()
	return slices.DeleteFunc(slices.Collect(maps.Values(r.cached)), func(p *index.Proxy) bool { return p.FQDN != fqdn })
}

func (r *simReplica) Version() string {
	r.sim.pause()
	return r.version
}

func (r *simReplica) now() time.Time { return r.sim.now.Add(r.skew) }

func (r *simReplica) wait(ctx context.Context, wake <-chan struct{}, limit time.Duration) {
	r.sim.block(ctx, wake, limit)
}

// call is a request to the API server: time passes on both ways, and either can fail.
func (r *simReplica) call(effect func() error) error {
	s := r.sim
	if s.pause(); s.fault(s.lossy) {
		if s.random.IntN(2) == 0 {
			s.spawn(nil, func() { _ = effect() }) // it was only slow
		}
		return errNetwork
	}
	err := effect()
	if s.pause(); s.fault(s.lossy) {
		s.logf("%s: the reply is lost", r.name)
		return errNetwork
	}
	return err
}

func (r *simReplica) get(_ context.Context, _, name string) (live *index.Proxy, err error) {
	err = r.call(func() error {
		live = r.sim.stored[name]
		return nil
	})
	return live, err
}

func (r *simReplica) highestVersion(context.Context) (highest string, err error) {
	err = r.call(func() error {
		for _, p := range r.sim.stored {
			if newer(p.ResourceVersion, highest) {
				highest = p.ResourceVersion
			}
		}
		return nil
	})
	return highest, err
}

func (r *simReplica) read(context.Context) (lease *coordinationv1.Lease, err error) {
	err = r.call(func() error {
		lease = r.sim.lease
		return nil
	})
	return lease, err
}

func (r *simReplica) write(_ context.Context, lease *coordinationv1.Lease) (stored *coordinationv1.Lease, err error) {
	s := r.sim
	err = r.call(func() error {
		stored = lease.DeepCopy()
		switch {
		case s.lease == nil && lease.ResourceVersion == "":
			stored.UID = types.UID(fmt.Sprint("lease-", s.revision))
		case s.lease == nil || s.lease.ResourceVersion != lease.ResourceVersion:
			return errConflict
		}
		s.storeLease(stored)
		s.logf("%s: writes %s", r.name, stored.Annotations[annotation])
		return nil
	})
	return stored, err
}
