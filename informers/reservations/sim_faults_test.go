package reservations

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

func (s *sim) crash() {
	i := s.random.IntN(len(s.replicas))
	dead := s.replicas[i]
	s.logf("%s crashes", dead.name)
	s.killTasks(func(t *task) bool { return t.replica == dead })
	s.reviews = slices.DeleteFunc(s.reviews, func(r *review) bool { return r.replica == dead })
	s.replicas[i] = s.startReplica()
}

func (s *sim) stall() {
	r, until := pick(s, s.replicas), s.now.Add(pick(s, []time.Duration{time.Second, 10 * time.Second, 3 * simTTL, 3 * simTTL}))
	kind := pick(s, s.kinds)
	watch := string(kind) + " watch"
	what := pick(s, []string{watch, watch, watch, "Lease watch", "process"})
	s.logf("%s: its %s stands still for %s", r.name, what, until.Sub(s.now))
	*map[string]*time.Time{watch: &r.informers[kind].frozenUntil, "Lease watch": &r.leaseFrozenUntil,
		"process": &r.pausedUntil}[what] = until
}

// damageLedger does what the guarantee allows only while no write is in flight.
func (s *sim) damageLedger() {
	if s.lease == nil || len(s.reviews) > 0 || s.uncommitted > 0 || s.backup != nil {
		return
	}
	damaged, how := s.lease.DeepCopy(), pick(s, []string{"deleted", "garbled", "copied from another cluster"})
	s.logf("the ledger is %s", how)
	switch how {
	case "deleted":
		damaged = nil
	case "garbled":
		damaged.Annotations[annotation] = "{"
	default:
		damaged.UID = types.UID(fmt.Sprint("copied-", s.revision))
		damaged.Annotations[annotation] = ledger{LeaseUID: s.lease.UID,
			Floors: map[hosts.Kind]string{hosts.HTTPProxy: "999999"}}.encode(false)
	}
	s.storeLease(damaged)
}

// backup is a snapshot of etcd.
type backup struct {
	revision int
	stored   map[objectName]*hosts.Object
	logs     map[hosts.Kind][]change
	lease    *coordinationv1.Lease
}

// longAfter is more revisions than a schedule has, so that the restored cluster never makes them up.
const longAfter = 100_000

// backUpOrRestore takes a snapshot of etcd, and the next time restores it. That ends the API server,
// with the writes in flight, and leaves every watch silent.
func (s *sim) backUpOrRestore() {
	b := s.backup
	if b == nil && s.lease != nil {
		s.logf("etcd is backed up at %d", s.revision)
		s.backup = &backup{s.revision, maps.Clone(s.stored), maps.Clone(s.logs), s.lease}
		s.revision += longAfter * s.random.IntN(2)
	}
	if b == nil || s.restored || s.revision == b.revision {
		return
	}
	s.logf("etcd is restored to %d", b.revision)
	s.killTasks(func(t *task) bool { return t.replica == nil })
	s.revision, s.stored, s.logs, s.lease, s.leaseLog = b.revision, b.stored, b.logs, b.lease, append(s.leaseLog, b.lease)
	s.restored, s.uncommitted = true, 0
	s.counts.restores++
	for _, r := range s.replicas {
		// A replica whose snapshot of the Lease is from the future can do without the end of its watches.
		lease := r.state.snapshot().lease
		unnoticed := lease != nil && newer(lease.ResourceVersion, fmt.Sprint(longAfter)) && s.random.IntN(2) == 0
		for _, i := range r.informers {
			i.silent, i.mustList = true, i.mustList || !unnoticed
		}
		r.leaseEvents = len(s.leaseLog) - 1
		s.logf("%s: sees its watches end: %v", r.name, !unnoticed)
	}
}

// misbehave runs a schedule of requests and faults. Each seed has its own mix, with some kinds of
// fault left out, since a rare interleaving needs the others to keep quiet.
func (s *sim) misbehave(steps int) {
	weight := func(most int) int { return s.random.IntN(2) * (1 + s.random.IntN(most)) }
	s.faulty, s.lossy, s.vetoes, s.slow = true, weight(10), weight(30), weight(70)
	var actions []func()
	add := func(weight int, action func()) { actions = append(actions, slices.Repeat([]func(){action}, weight)...) }
	add(8+weight(20), s.randomRequest)
	add(2+weight(8), func() { s.remove(pick(s, s.names)) })
	add(weight(4), s.stall)
	add(weight(2), s.crash)
	add(weight(2), s.damageLedger)
	add(weight(3), s.backUpOrRestore)
	add(weight(2), func() { pick(s, s.replicas).list(pick(s, s.kinds)) })
	add(weight(3), func() { s.nextVersion() })
	add(1+weight(6), func() {
		s.advance(pick(s, []time.Duration{100 * time.Millisecond, time.Second, 10 * time.Second, simTTL}))
	})

	calm := (3 + s.random.IntN(20)) * (1 + len(s.kinds)) / 2
	for step := 0; step < steps && s.duplicate == nil; step++ {
		if s.random.IntN(calm) == 0 || !s.work() {
			pick(s, actions)()
		}
	}
}

// settle runs without faults for a length of time.
func (s *sim) settle(d time.Duration) error {
	s.faulty = false
	for end, steps := s.now.Add(d), 0; s.now.Before(end) && s.duplicate == nil; steps++ {
		if steps > 100_000 {
			return errors.New("it never comes to rest")
		}
		if !s.work() {
			s.advance(10 * time.Second)
		}
	}
	return s.duplicate
}

// recovers checks that once faults stop, the ledger empties, is left alone, and lets each replica admit.
func (s *sim) recovers() error {
	s.logf("the faults stop")
	for _, r := range s.replicas {
		if !s.monitored {
			r.startLagMonitor()
		}
	}
	if err := s.settle(6 * simTTL); err != nil {
		return err
	}
	if current := newSnapshot(s.lease, nil); current.err != nil || len(current.ledger.Claims) > 0 {
		return fmt.Errorf("the ledger has the claims %v, and is sound: %v", current.ledger.Claims, current.err == nil)
	}
	idleAt := s.revision
	if err := s.settle(2 * simTTL); err != nil || s.revision != idleAt {
		return errors.Join(err, errors.New("an idle cluster saw a write"))
	}
	for _, name := range s.names {
		s.remove(name)
	}
	for i, r := range s.replicas {
		name := s.names[i]
		s.request(r, nil, newObject(name, "a", simParents[0], simHosts[0]), false)
		if err := s.settle(time.Second); err != nil || s.stored[name] == nil || r.lagError() != nil {
			return errors.Join(err, r.lagError(), fmt.Errorf("%s did not admit a free host", r.name))
		}
		s.remove(name)
	}
	return nil
}

// simWorlds are the names that a schedule plays with. Namesakes of another kind or namespace are among them.
var simWorlds = [][]objectName{
	{{hosts.HTTPProxy, "n", "p"}, {hosts.HTTPProxy, "n", "q"}, {hosts.HTTPProxy, "n", "r"}},
	{{hosts.HTTPProxy, "n", "p"}, {hosts.HTTPProxy, "n", "q"}, {hosts.HTTPProxy, "m", "p"}},
	{{hosts.HTTPProxy, "n", "p"}, {hosts.HTTPProxy, "m", "p"}, {hosts.Ingress, "n", "p"}, {hosts.Ingress, "m", "p"}},
	{{hosts.HTTPProxy, "n", "p"}, {hosts.Ingress, "m", "p"}, {hosts.HTTPRoute, "o", "p"}, {hosts.HTTPRoute, "n", "p"}},
	{{hosts.HTTPRoute, "n", "p"}, {hosts.HTTPRoute, "m", "p"}, {hosts.ListenerSet, "o", "p"}, {hosts.ListenerSet, "n", "p"}},
}

// simulate runs one seed, and returns what happened among the faults.
func simulate(seed uint64, trace *[]string) (simCounts, error) {
	s := &sim{
		random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(0, 0), trace: trace,
		revision: 1, stored: map[objectName]*hosts.Object{}, logs: map[hosts.Kind][]change{},
	}
	classes, err := hosts.ParseClasses("a+b,c")
	if err != nil {
		return simCounts{}, err
	}
	s.rules = hosts.Rules{Classes: classes, Gateways: map[string]string{"g/a": "a"}, Cluster: s}
	s.names, s.handovers, s.oneKey, s.monitored = pick(s, simWorlds), 90*s.random.IntN(2), s.random.IntN(3) == 0, s.random.IntN(3) == 0
	s.warns = s.random.IntN(6) == 0
	for _, name := range s.names {
		s.kinds = slices.Compact(append(s.kinds, name.kind))
	}
	// Those kinds are the default, under which the ledger has another form.
	s.rules.ContoursOnly = len(s.kinds) == 2 && s.kinds[1] == hosts.Ingress && s.random.IntN(2) == 0
	defer s.killTasks(func(*task) bool { return true })
	for range 1 + s.random.IntN(3) {
		s.replicas = append(s.replicas, s.startReplica())
	}
	s.misbehave(250 * (1 + len(s.kinds)))
	counts := s.counts
	if !*simRecover {
		return counts, s.duplicate
	}
	return counts, s.recovers()
}
