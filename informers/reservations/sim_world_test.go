package reservations

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

const (
	// The lowest TTL that the guarantee allows, and the time that the API server gives a write.
	simTTL        = 35 * time.Second
	commitTimeout = 34 * time.Second
	reviewTimeout = 8 * time.Second
)

// Few names and hosts make requests collide. Classes a and b are one Contour's.
var (
	simNames   = []string{"p", "q", "r"}
	simHosts   = []string{"x", "y"}
	simClasses = []string{"a", "a", "a", "b", "c"}
)

// sim is a model API server, its replicas, and the scheduler of both.
type sim struct {
	random  *rand.Rand
	now     time.Time
	classes index.Classes
	// trace is nil unless the steps are wanted.
	trace *[]string

	revision int
	stored   map[string]*index.Proxy
	proxyLog []change
	lease    *coordinationv1.Lease
	leaseLog []*coordinationv1.Lease

	replicas []*simReplica
	started  int
	tasks    []*task
	running  *task
	reviews  []*review
	// uncommitted counts the writes that are admitted, and neither stored nor given up.
	uncommitted int
	requests    int
	commits     int
	duplicate   error

	// lossy, vetoes and slow are chances in a hundred, and count only while faulty is set.
	faulty              bool
	lossy, vetoes, slow int
}

// review is a request that a replica is deciding.
type review struct {
	replica  *simReplica
	deadline time.Time
	cancel   func()
}

func (s *sim) logf(format string, args ...any) {
	if s.trace != nil {
		*s.trace = append(*s.trace, fmt.Sprintf("%8s  ", s.now.Sub(time.Unix(0, 0)))+fmt.Sprintf(format, args...))
	}
}

func (s *sim) fault(percent int) bool { return s.faulty && s.random.IntN(100) < percent }

func pick[T any](s *sim, from []T) T { return from[s.random.IntN(len(from))] }

func (s *sim) nextVersion() string {
	s.revision++
	return fmt.Sprint(s.revision)
}

func (s *sim) storeLease(lease *coordinationv1.Lease) {
	if version := s.nextVersion(); lease != nil {
		lease.ResourceVersion = version
	}
	s.lease, s.leaseLog = lease, append(s.leaseLog, lease)
}

// store is the only way in which a key gains a holder, so the invariant is checked here, with a
// notion of keys that owes nothing to the code under test.
func (s *sim) store(p index.Proxy) {
	p.ResourceVersion = s.nextVersion()
	s.proxyLog = append(s.proxyLog, change{s.stored[p.Name], &p})
	s.stored[p.Name] = &p
	s.commits++
	s.logf("stored %s (%s) with %s/%s at %s", p.Name, p.UID, p.Class, p.FQDN, p.ResourceVersion)
	for _, name := range simNames {
		if other := s.stored[name]; other != nil && name != p.Name && other.FQDN == p.FQDN && (other.Class == "c") == (p.Class == "c") {
			s.duplicate = fmt.Errorf("two holders of %s: %s and %s", p.FQDN, name, p.Name)
		}
	}
}

func (s *sim) remove(name string) {
	if s.stored[name] == nil {
		return
	}
	last := *s.stored[name]
	last.ResourceVersion = s.nextVersion()
	s.proxyLog = append(s.proxyLog, change{before: &last})
	delete(s.stored, name)
	s.logf("deleted %s at %s", name, last.ResourceVersion)
}

// request starts a create, or with old an update, and takes it through a replica as the API server does.
func (s *sim) request(r *simReplica, old *index.Proxy, name, class, host string, dryRun bool) {
	s.requests++
	proxy := index.Proxy{Meta: index.Meta{Namespace: "n", Name: name, UID: types.UID(fmt.Sprint("u", s.requests))}, Class: class, FQDN: host}
	want := index.Want{Proxy: &proxy, DryRun: dryRun}
	if old != nil {
		proxy.UID, want.OldVersion = old.UID, old.ResourceVersion
	}
	id, giveUpAt := s.requests, s.now.Add(commitTimeout)
	ctx, cancel := context.WithCancel(quiet())
	mine := &review{r, s.now.Add(reviewTimeout), cancel}
	s.reviews = append(s.reviews, mine)
	s.logf("request %d to %s: %s (%s, old version %q) wants %s/%s, dry run %v", id, r.name, name, proxy.UID, want.OldVersion, class, host, dryRun)

	s.spawn(r, func() {
		var obstacle *index.Obstacle
		var err error
		if s.classes.KeyOf(old) != s.classes.KeyOf(&proxy) {
			obstacle, err = r.Reserve(ctx, want)
		}
		s.reviews = slices.DeleteFunc(s.reviews, func(other *review) bool { return other == mine })
		switch {
		case err != nil || obstacle != nil:
			s.logf("request %d is refused: in the way %v, error %v", id, obstacle != nil, err)
		case dryRun || s.fault(s.vetoes):
			s.logf("request %d is admitted, and goes no further", id)
		default:
			s.logf("request %d is admitted", id)
			s.commit(proxy, old, giveUpAt)
		}
	})
}

// commit stores an admitted write, some time before the API server gives up, if the object is still
// as the request found it.
func (s *sim) commit(proxy index.Proxy, old *index.Proxy, giveUpAt time.Time) {
	s.uncommitted++
	s.spawn(nil, func() {
		if s.fault(s.slow) {
			s.block(context.Background(), nil, pick(s, []time.Duration{time.Second, 5 * time.Second, 30 * time.Second}))
		}
		if s.uncommitted--; !s.now.After(giveUpAt) && s.stored[proxy.Name] == old {
			s.store(proxy)
		}
	})
}

func (s *sim) randomRequest() {
	name := pick(s, simNames)
	old := s.stored[name]
	switch s.random.IntN(12) {
	case 0:
		old = nil // a create that may find its name taken
	case 1:
		if len(s.proxyLog) > 0 { // an update that begins from the API server's stale cache
			if old = pick(s, s.proxyLog).after; old != nil {
				name = old.Name
			}
		}
	}
	s.request(pick(s, s.replicas), old, name, pick(s, simClasses), pick(s, simHosts), s.random.IntN(15) == 0)
}

func (s *sim) advance(d time.Duration) {
	s.now = s.now.Add(d)
	for _, r := range s.reviews {
		if !s.now.Before(r.deadline) {
			r.cancel()
		}
	}
}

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
	what := pick(s, []string{"HTTPProxy watch", "HTTPProxy watch", "HTTPProxy watch", "Lease watch", "process"})
	s.logf("%s: its %s stands still for %s", r.name, what, until.Sub(s.now))
	*map[string]*time.Time{"HTTPProxy watch": &r.frozenUntil, "Lease watch": &r.leaseFrozenUntil, "process": &r.pausedUntil}[what] = until
}

// damageLedger does what the guarantee allows only while no write is in flight.
func (s *sim) damageLedger() {
	if s.lease == nil || len(s.reviews) > 0 || s.uncommitted > 0 {
		return
	}
	damaged, how := s.lease.DeepCopy(), pick(s, []string{"deleted", "garbled", "restored"})
	s.logf("the ledger is %s", how)
	switch how {
	case "deleted":
		damaged = nil
	case "garbled":
		damaged.Annotations[annotation] = "{"
	default:
		damaged.UID = types.UID(fmt.Sprint("restored-", s.revision))
		damaged.Annotations[annotation] = ledger{LeaseUID: s.lease.UID, Floor: "999999"}.encode()
	}
	s.storeLease(damaged)
}

// work takes one step of whatever is under way, and reports whether there was any.
func (s *sim) work() bool {
	if s.random.IntN(3) > 0 && s.runTask() {
		return true
	}
	start := s.random.IntN(len(s.replicas))
	for n := range s.replicas {
		if s.replicas[(start+n)%len(s.replicas)].deliver() {
			return true
		}
	}
	return s.runTask()
}

// misbehave runs a schedule of requests and faults. Each seed has its own mix, with some kinds of
// fault left out, since a rare interleaving needs the others to keep quiet.
func (s *sim) misbehave(steps int) {
	weight := func(most int) int { return s.random.IntN(2) * (1 + s.random.IntN(most)) }
	s.faulty, s.lossy, s.vetoes, s.slow = true, weight(10), weight(30), weight(70)
	var actions []func()
	add := func(weight int, action func()) { actions = append(actions, slices.Repeat([]func(){action}, weight)...) }
	add(8+weight(20), s.randomRequest)
	add(2+weight(8), func() { s.remove(pick(s, simNames)) })
	add(weight(4), s.stall)
	add(weight(2), s.crash)
	add(weight(2), s.damageLedger)
	add(weight(2), func() { pick(s, s.replicas).relist() })
	add(weight(3), func() { s.nextVersion() })
	add(1+weight(6), func() {
		s.advance(pick(s, []time.Duration{100 * time.Millisecond, time.Second, 10 * time.Second, simTTL}))
	})

	calm := 3 + s.random.IntN(20)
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
			s.advance(5 * time.Second)
		}
	}
	return s.duplicate
}

// recovers checks that once faults stop, the ledger empties, is left alone, and lets each replica admit.
func (s *sim) recovers() error {
	s.logf("the faults stop")
	if err := s.settle(6 * simTTL); err != nil {
		return err
	}
	if page := readPage(s.lease, nil); page.fault != nil || len(page.ledger.Claims) > 0 {
		return fmt.Errorf("the ledger has the claims %v, and is sound: %v", page.ledger.Claims, page.fault == nil)
	}
	idleAt := s.revision
	if err := s.settle(2 * simTTL); err != nil || s.revision != idleAt {
		return errors.Join(err, errors.New("an idle cluster saw a write"))
	}
	for _, name := range simNames {
		s.remove(name)
	}
	for i, r := range s.replicas {
		s.request(r, nil, simNames[i], "a", "x", false)
		if err := s.settle(time.Second); err != nil || s.stored[simNames[i]] == nil {
			return errors.Join(err, fmt.Errorf("%s did not admit a free host", r.name))
		}
		s.remove(simNames[i])
	}
	return nil
}

// simulate runs one seed, and returns how many writes were stored among the faults.
func simulate(seed uint64, trace *[]string) (commits int, err error) {
	s := &sim{random: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(0, 0), trace: trace, revision: 1, stored: map[string]*index.Proxy{}}
	if s.classes, err = index.ParseClasses("a+b,c"); err != nil {
		return 0, err
	}
	defer s.killTasks(func(*task) bool { return true })
	for range 1 + s.random.IntN(3) {
		s.replicas = append(s.replicas, s.startReplica())
	}
	s.misbehave(500)
	commits = s.commits
	return commits, s.recovers()
}
