package reservations

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

const (
	// The lowest TTL that the guarantee allows, and the time that the API server gives a write.
	simTTL        = 35 * time.Second
	commitTimeout = 34 * time.Second
	reviewTimeout = 8 * time.Second
)

// Few names and hosts make requests collide. Classes a and b, and Gateway a, are one Contour's. The
// namespaces m and n may split the host z. A route that names no host gets x from a listener of Gateway a, and y from
// one of Gateway own.
var (
	simHosts     = [][]string{{"x"}, {"y"}, {"x"}, {"y"}, {"x", "y"}, {"x", "y"}, {"y", "z"}, {"z"}}
	simClasses   = []string{"a", "a", "a", "a", "b", "c"}
	simParents   = [][]string{{"a"}, {"a"}, {"a", "own"}, {"own"}}
	simListeners = map[hosts.Parent]string{"Gateway g/a": "x", "Gateway g/own": "y"}
)

func simShares(host, namespace string) bool { return host == "z" && namespace != "o" }

// Grant implements hosts.Cluster.
func (*sim) Grant(host, namespace string) (allowed, shared bool) {
	return true, simShares(host, namespace)
}

// Listeners implements hosts.Cluster.
func (*sim) Listeners(parent hosts.Parent) *index.Gateway {
	return &index.Gateway{Listeners: []index.Listener{{Host: simListeners[parent], RoutesFrom: labels.Everything()}}}
}

// Index implements hosts.Cluster. No object here borrows a wildcard.
func (*sim) Index() hosts.Index { return hosts.Index{} }

// Namespace implements hosts.Cluster.
func (*sim) Namespace(name string) (*index.Namespace, bool) { return index.BareNamespace(name), true }

// Enforced implements hosts.Cluster.
func (s *sim) Enforced(namespace string) bool { return !s.warns || namespace == "n" }

type objectName struct {
	kind            hosts.Kind
	namespace, name string
}

func nameOf(o *hosts.Object) objectName { return objectName{o.Kind, o.Namespace, o.Name} }

// sim is a model API server, its replicas, and the scheduler of both.
type sim struct {
	random *rand.Rand
	now    time.Time
	// trace is nil unless the steps are wanted.
	trace *[]string

	rules hosts.Rules
	kinds []hosts.Kind
	names []objectName
	// handovers is the chance in a hundred that a new object names another.
	handovers int
	// oneKey makes every request want the same key, and monitored runs the lag monitors among the faults.
	oneKey, monitored bool
	// warns says that only the namespace n is enforced.
	warns bool

	revision int
	stored   map[objectName]*hosts.Object
	logs     map[hosts.Kind][]change
	lease    *coordinationv1.Lease
	leaseLog []*coordinationv1.Lease
	backup   *backup
	restored bool

	replicas []*simReplica
	started  int
	tasks    []*task
	running  *task
	reviews  []*review
	// uncommitted counts the writes that are admitted, and neither stored nor given up.
	uncommitted int
	requests    int
	counts      simCounts
	duplicate   error

	// lossy, vetoes and slow are chances in a hundred, and count only while faulty is set.
	faulty              bool
	lossy, vetoes, slow int
}

// simCounts shows that the schedules reach what they are meant to.
type simCounts struct{ commits, handovers, splitHosts, restores, inherited, warned int }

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

// modelKeys is the model's notion of keys, which owes nothing to the code under test.
func modelKeys(o *hosts.Object) (keys [][2]string) {
	groupOf := map[string]string{"a": "contour", "b": "contour", "c": "other", "Gateway g/a": "contour", "Gateway g/own": "own"}
	places := []hosts.Parent{hosts.Parent(o.Class)}
	if o.Class == "" {
		places = o.Parents
	}
	for _, place := range places {
		names := o.Hosts
		if len(names) == 0 {
			names = []string{simListeners[place]}
		}
		for _, host := range names {
			keys = append(keys, [2]string{groupOf[string(place)], host})
		}
	}
	return keys
}

// store is the only way in which a key gains a holder, so the invariant is checked here.
func (s *sim) store(o hosts.Object) {
	old := s.stored[nameOf(&o)]
	o.ResourceVersion = s.nextVersion()
	s.logs[o.Kind] = append(s.logs[o.Kind], change{old, &o})
	s.stored[nameOf(&o)] = &o
	s.counts.commits++
	if len(o.Hosts) == 0 {
		s.counts.inherited++
	}
	s.logf("stored %s (%s) with %v at %s", &o, o.UID, modelKeys(&o), o.ResourceVersion)
	for _, key := range modelKeys(&o) {
		var partners []*hosts.Object
		for _, name := range s.names {
			other := s.stored[name]
			if other == nil || other == &o || !slices.Contains(modelKeys(other), key) || old != nil &&
				slices.Contains(modelKeys(old), key) {
				continue
			}
			proxies, together := o.Kind == hosts.HTTPProxy && other.Kind == hosts.HTTPProxy, o.Namespace == other.Namespace
			switch {
			case !proxies && together:
			case !proxies && simShares(key[1], o.Namespace) && simShares(key[1], other.Namespace):
				s.counts.splitHosts++
			case s.warns && o.Namespace != "n" && other.Namespace != "n":
				s.counts.warned++
			case oneParty(other, partners) && (other.Handover == o.ID() || together && o.Handover == other.ID()):
				partners = append(partners, other)
				s.counts.handovers++
			default:
				s.duplicate = fmt.Errorf("two holders of %v: %s and %s", key, other, &o)
			}
		}
	}
}

// oneParty reports whether a holder is of one namespace with others, and no second HTTPProxy among them.
func oneParty(holder *hosts.Object, others []*hosts.Object) bool {
	return !slices.ContainsFunc(others, func(other *hosts.Object) bool {
		return other.Namespace != holder.Namespace || other.Kind == hosts.HTTPProxy && holder.Kind == hosts.HTTPProxy
	})
}

func (s *sim) remove(name objectName) {
	if s.stored[name] == nil {
		return
	}
	last := *s.stored[name]
	last.ResourceVersion = s.nextVersion()
	s.logs[name.kind] = append(s.logs[name.kind], change{before: &last})
	delete(s.stored, name)
	s.logf("deleted %s at %s", &last, last.ResourceVersion)
}

// request starts a create, or with old an update, and takes it through a replica as the API server does.
func (s *sim) request(r *simReplica, old *hosts.Object, o hosts.Object, dryRun bool) {
	s.requests++
	o.UID = types.UID(fmt.Sprint("u", s.requests))
	want := hosts.Want{Object: &o, Keys: s.rules.Gained(old, &o), Create: old == nil, DryRun: dryRun, Lenient: !s.Enforced(o.Namespace)}
	if old != nil {
		o.UID, o.Handover, want.OldVersion = old.UID, old.Handover, old.ResourceVersion
	}
	id, giveUpAt, restored := s.requests, s.now.Add(commitTimeout), s.restored
	ctx, cancel := context.WithCancel(quiet())
	mine := &review{r, s.now.Add(reviewTimeout), cancel}
	s.reviews = append(s.reviews, mine)
	s.logf("request %d to %s: %s (%s, old version %q, handover %q) wants %v, dry run %v", id, r.name, &o, o.UID, want.OldVersion,
		o.Handover, modelKeys(&o), dryRun)

	s.spawn(r, func() {
		var outcome hosts.Outcome
		var err error
		if len(want.Keys) > 0 {
			outcome, err = r.reserve(ctx, want)
		}
		s.reviews = slices.DeleteFunc(s.reviews, func(other *review) bool { return other == mine })
		switch {
		case err != nil || !outcome.Admitted():
			s.logf("request %d is refused: in the way %v, error %v", id, !outcome.Admitted(), err)
		case dryRun || s.fault(s.vetoes) || s.restored != restored:
			s.logf("request %d is admitted, and goes no further", id)
		default:
			s.logf("request %d is admitted", id)
			s.commit(o, old, giveUpAt)
		}
	})
}

// commit stores an admitted write, some time before the API server gives up, if the object is still
// as the request found it.
func (s *sim) commit(o hosts.Object, old *hosts.Object, giveUpAt time.Time) {
	s.uncommitted++
	s.spawn(nil, func() {
		if s.fault(s.slow) {
			s.block(context.Background(), nil, pick(s, []time.Duration{time.Second, 5 * time.Second, 30 * time.Second}))
		}
		if s.uncommitted--; !s.now.After(giveUpAt) && s.stored[nameOf(&o)] == old {
			s.store(o)
		}
	})
}

// newObject gives a route with no names the hosts of its listeners.
func newObject(name objectName, class string, gateways, names []string) hosts.Object {
	meta := index.Meta{Namespace: name.namespace, Name: name.name}
	switch name.kind {
	case hosts.HTTPProxy:
		names = names[:1]
	case hosts.HTTPRoute:
		route := &index.Route{Meta: meta, Hosts: names}
		if names == nil {
			route.Hosts = []string{index.AnyHost}
		}
		for _, gateway := range gateways {
			route.Parents = append(route.Parents, index.Parent{Gateway: types.NamespacedName{Namespace: "g", Name: gateway}})
		}
		return *name.kind.Describe().FromRoute(route)
	case hosts.ListenerSet:
		return hosts.Object{Meta: meta, Kind: name.kind, Hosts: names, Parents: []hosts.Parent{hosts.Parent("Gateway g/" + gateways[0])}}
	}
	return hosts.Object{Meta: meta, Kind: name.kind, Hosts: names, Class: class}
}

func (s *sim) randomRequest() {
	name := pick(s, s.names)
	old := s.stored[name]
	switch s.random.IntN(12) {
	case 0:
		old = nil // a create that may find its name taken
	case 1:
		if log := s.logs[name.kind]; len(log) > 0 { // an update that begins from the API server's stale cache
			if old = pick(s, log).after; old != nil {
				name = nameOf(old)
			}
		}
	}
	class, gateways, names := pick(s, simClasses), pick(s, simParents), pick(s, simHosts)
	if s.oneKey {
		class, gateways, names = simClasses[0], simParents[0], simHosts[0]
	}
	if name.kind == hosts.HTTPRoute && s.random.IntN(3) == 0 {
		names = nil
	}
	o := newObject(name, class, gateways, names)
	if other := pick(s, s.names); s.random.IntN(100) < s.handovers {
		o.Handover = other.namespace + "/" + other.name
	}
	s.request(pick(s, s.replicas), old, o, s.random.IntN(15) == 0)
}

func (s *sim) advance(d time.Duration) {
	s.now = s.now.Add(d)
	for _, r := range s.reviews {
		if !s.now.Before(r.deadline) {
			r.cancel()
		}
	}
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
