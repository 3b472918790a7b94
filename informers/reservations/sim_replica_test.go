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

	"github.com/hostwarden/hostwarden/internal/hosts"
)

var errNetwork = errors.New("the network failed")

// change is a watch event.
type change struct{ before, after *hosts.Object }

// simInformer is one replica's informer on one kind.
type simInformer struct {
	cached  map[objectName]*hosts.Object
	version string
	// events counts those that the watch has delivered.
	events int
	// unhandled are in the cache, and have not reached the handler yet.
	unhandled   []change
	frozenUntil time.Time
	// silent is set for a watch from before a restore, which delivers nothing more. mustList is set once
	// the informer knows that it has to list afresh.
	silent, mustList bool
}

// simReplica is the real protocol, with the model behind each of its interfaces.
type simReplica struct {
	*protocol
	sim  *sim
	name string
	skew time.Duration

	informers map[hosts.Kind]*simInformer
	lists     uint64
	// leaseEvents counts those that the watch has delivered.
	leaseEvents                   int
	leaseFrozenUntil, pausedUntil time.Time
	// cleanupAt is zero while no cleanup is queued.
	cleanupAt  time.Time
	cleaningUp bool
}

func (s *sim) startReplica() *simReplica {
	s.started++
	r := &simReplica{
		protocol: newProtocol(s.rules, s.kinds, simTTL), sim: s, name: fmt.Sprint("replica-", s.started),
		skew: time.Duration(s.random.IntN(7200)-3600) * time.Second, informers: map[hosts.Kind]*simInformer{},
		leaseEvents: max(len(s.leaseLog)-1, 0), cleanupAt: s.now,
	}
	r.idPrefix = r.name + "."
	r.cache, r.objects, r.leases, r.clock = r, r, r, r
	r.enqueueCleanup = func(delay time.Duration) {
		if at := s.now.Add(delay); r.cleanupAt.IsZero() || at.Before(r.cleanupAt) {
			r.cleanupAt = at
		}
	}
	for _, kind := range s.kinds {
		r.informers[kind] = &simInformer{}
		r.list(kind)
	}
	s.spawn(r, func() { r.runWriter(quiet()) })
	if s.monitored {
		r.startLagMonitor()
	}
	return r
}

func (r *simReplica) startLagMonitor() { r.sim.spawn(r, func() { r.runLagMonitor(quiet()) }) }

func quiet() context.Context { return klog.NewContext(context.Background(), klog.Logger{}) }

// deliver moves one of the replica's informers or its queue on by a step, and reports whether it could.
func (r *simReplica) deliver() bool {
	s := r.sim
	if s.now.Before(r.pausedUntil) {
		return false
	}
	count := 2*len(s.kinds) + 2
	start := s.random.IntN(count)
	for n := range count {
		switch step := (start+n)%count - 2; {
		case step == -2 && r.deliverLease(), step == -1 && r.startCleanup(),
			step >= 0 && step%2 == 0 && r.deliverToCache(s.kinds[step/2]),
			step >= 0 && step%2 == 1 && r.deliverToHandler(s.kinds[step/2]):
			return true
		}
	}
	return false
}

func (r *simReplica) deliverToCache(kind hosts.Kind) bool {
	i, log := r.informers[kind], r.sim.logs[kind]
	if i.mustList {
		r.list(kind)
		return true
	}
	if i.silent || i.events == len(log) || r.sim.now.Before(i.frozenUntil) {
		return false
	}
	event := log[i.events]
	i.events++
	if event.after == nil {
		delete(i.cached, nameOf(event.before))
		i.version = event.before.ResourceVersion
	} else {
		i.cached[nameOf(event.after)], i.version = event.after, event.after.ResourceVersion
	}
	i.unhandled = append(i.unhandled, event)
	r.sim.logf("%s: its %s cache is at %s", r.name, kind, i.version)
	return true
}

func (r *simReplica) deliverToHandler(kind hosts.Kind) bool {
	i := r.informers[kind]
	if len(i.unhandled) == 0 {
		return false
	}
	r.objectChanged(i.unhandled[0].before, i.unhandled[0].after)
	i.unhandled = i.unhandled[1:]
	return true
}

func (r *simReplica) deliverLease() bool {
	if r.leaseEvents == len(r.sim.leaseLog) || r.sim.now.Before(r.leaseFrozenUntil) {
		return false
	}
	var before *coordinationv1.Lease
	if r.leaseEvents > 0 {
		before = r.sim.leaseLog[r.leaseEvents-1]
	}
	r.leaseChanged(before, r.sim.leaseLog[r.leaseEvents])
	r.leaseEvents++
	return true
}

func (r *simReplica) startCleanup() bool {
	if r.cleaningUp || r.cleanupAt.IsZero() || r.sim.now.Before(r.cleanupAt) {
		return false
	}
	r.cleaningUp, r.cleanupAt = true, time.Time{}
	r.sim.spawn(r, func() {
		if err := r.cleanUp(quiet()); err != nil {
			r.enqueueCleanup(time.Second)
		}
		r.cleaningUp = false
	})
	return true
}

// list replaces a cache. What came and went since the last event is never seen, and a deletion is
// reported with the last state that was cached.
func (r *simReplica) list(kind hosts.Kind) {
	s, i := r.sim, r.informers[kind]
	for _, name := range s.names {
		if before, after := i.cached[name], s.stored[name]; name.kind == kind && before != after {
			i.unhandled = append(i.unhandled, change{before, after})
		}
	}
	i.cached = maps.Clone(s.stored)
	maps.DeleteFunc(i.cached, func(name objectName, _ *hosts.Object) bool { return name.kind != kind })
	i.version, i.events, i.silent, i.mustList = fmt.Sprint(s.revision), len(s.logs[kind]), false, false
	r.lists++
	s.logf("%s: lists %s at %s", r.name, kind, i.version)
}

func (r *simReplica) Get(kind hosts.Kind, namespace, name string) *hosts.Object {
	r.sim.pause()
	return r.informers[kind].cached[objectName{kind, namespace, name}]
}

func (r *simReplica) find(wanted func(*hosts.Object) bool) (found []*hosts.Object) {
	for _, kind := range r.sim.kinds {
		r.sim.pause()
		for _, o := range r.informers[kind].cached {
			if wanted(o) {
				found = append(found, o)
			}
		}
	}
	return found
}

func (r *simReplica) Index() hosts.Index {
	return hosts.Index{
		Naming: func(host string) []*hosts.Object {
			return r.find(func(o *hosts.Object) bool { return o.HasHost(host) })
		},
		Listening: func(host string) (parents []hosts.Parent) {
			for parent, listener := range simListeners {
				if listener == host && slices.Contains(r.sim.kinds, hosts.HTTPRoute) {
					parents = append(parents, parent)
				}
			}
			return parents
		},
		Inheriting: func(parent hosts.Parent) []*hosts.Object {
			return r.find(func(o *hosts.Object) bool { return slices.Contains(r.rules.InheritsFrom(o), parent) })
		},
	}
}

func (r *simReplica) Version(kind hosts.Kind) string {
	r.sim.pause()
	return r.informers[kind].version
}

func (r *simReplica) Epoch() uint64 {
	for _, i := range r.informers {
		if i.mustList {
			return 0
		}
	}
	return r.lists
}

func (r *simReplica) Relist(kind hosts.Kind) { r.informers[kind].mustList = true }

func (r *simReplica) ReportRestore() {
	for _, kind := range r.sim.kinds {
		r.Relist(kind)
	}
}

func (r *simReplica) now() time.Time { return r.sim.now.Add(r.skew) }

func (r *simReplica) wait(ctx context.Context, wake <-chan struct{}, limit time.Duration) {
	r.sim.block(ctx, wake, limit)
}

// call is a request to the API server: time passes on both ways, and either can fail. None outlasts a restore.
func (r *simReplica) call(effect func() error) error {
	s, restored := r.sim, r.sim.restored
	if s.pause(); s.fault(s.lossy) {
		if s.random.IntN(2) == 0 {
			s.spawn(nil, func() { _ = effect() }) // it was only slow
			return errSlowLedger
		}
		return errNetwork
	}
	if s.restored != restored {
		return errNetwork
	}
	err := effect()
	if s.pause(); s.fault(s.lossy) || s.restored != restored {
		s.logf("%s: the reply is lost", r.name)
		return pick(s, []error{errNetwork, errSlowLedger})
	}
	return err
}

func (r *simReplica) Lookup(_ context.Context, kind hosts.Kind, namespace, name string) (live *hosts.Object, err error) {
	err = r.call(func() error {
		live = r.sim.stored[objectName{kind, namespace, name}]
		return nil
	})
	return live, err
}

func (r *simReplica) EachVersion(_ context.Context, kind hosts.Kind, visit func(string)) error {
	return r.call(func() error {
		for _, o := range r.sim.stored {
			if o.Kind == kind {
				visit(o.ResourceVersion)
			}
		}
		return nil
	})
}

func (r *simReplica) CurrentVersion(context.Context, hosts.Kind) (version string, err error) {
	err = r.call(func() error {
		version = fmt.Sprint(r.sim.revision)
		return nil
	})
	return version, err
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
			stored.UID = types.UID(fmt.Sprint("lease-", len(s.leaseLog)))
		case s.lease == nil || s.lease.ResourceVersion != lease.ResourceVersion:
			return errConflict
		}
		s.storeLease(stored)
		s.logf("%s: writes %s", r.name, stored.Annotations[annotation])
		return nil
	})
	return stored, err
}
