package authpolicies

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/routing"
)

var seeds = flag.Int("seeds", 60, "how many seeds the simulation runs")

// TestSimulation runs the real controller, a write at a time, among edits, lagging caches, lost requests and new
// leaders. After each write:
//
//   - what was protected, and has been meant to be ever since, is not open, and is judged by no other policy;
//   - a request of a route that nobody has touched gets the answer that it got before;
//   - what is written ahead, the whole plan would write too.
//
// Once all is quiet, each request gets what the one rule says, and each status says so.
func TestSimulation(t *testing.T) {
	ahead := 0
	for seed := range uint64(*seeds) {
		s := simulate(seed, false)
		if ahead += s.ahead; s.fault != nil {
			t.Fatalf("seed %d: %v, after:\n%s", seed, s.fault, strings.Join(s.log[max(0, len(s.log)-40):], "\n"))
		}
	}
	if ahead == 0 {
		t.Error("no change has gone ahead")
	}
}

func TestSimulationCatchesAControllerThatTrustsItsCaches(t *testing.T) {
	for seed := range uint64(200) {
		if simulate(seed, true).fault != nil {
			return
		}
	}
	t.Error("no seed found a fault")
}

// simRoute is a route with what its owner has written. It serves the prefix of its name.
type simRoute struct {
	namespace, name string
	// host is empty if the route does not exist, and set is that of the ListenerSet that it attaches through, or 0.
	host   string
	set    int
	public bool
	// scheme is 0 without a policy. narrow keeps the policy to one path, and invalid makes it so.
	scheme          int
	narrow, invalid bool
}

type sim struct {
	*simAPI
	routes []*simRoute
	// floor is the scheme of the Gateway's policy, or 0.
	floor, revision int

	policies    *simKind[index.AuthPolicy]
	httpRoutes  *simKind[index.Route]
	gateways    *simKind[index.Gateway]
	sets        *simKind[index.Gateway]
	namespaces  *simKind[index.Namespace]
	classes     *simKind[index.GatewayClass]
	services    *simKind[index.Service]
	definitions *simKind[generated.Definition]
	generated   map[generated.Kind]*simKind[generated.Object]
	kinds       []laggard
	parsed      map[*unstructured.Unstructured]simSpec

	controller *controller
	trusting   bool
	// ahead counts the writes that were made ahead of the whole plan.
	ahead int
	now   time.Time
	// quiet has the length of each kind's history when all was last quiet. allowed has the outcomes that each request
	// may have had since, and lacks the requests that may have any.
	quiet   []int
	allowed map[simRequest]map[string]bool
	log     []string
	fault   error
}

func simulate(seed uint64, trusting bool) *sim {
	s := &sim{simAPI: &simAPI{random: rand.New(rand.NewPCG(seed, 0))}, trusting: trusting, parsed: map[*unstructured.Unstructured]simSpec{}}
	s.install()
	for round := 0; round < 6 && s.fault == nil; round++ {
		s.faulty = true
		for range 1 + s.random.IntN(4) {
			s.edit()
			for range s.random.IntN(4) {
				s.step()
			}
		}
		s.settle()
	}
	return s
}

func (s *sim) install() {
	s.written = s.check
	s.policies = newSimKind[index.AuthPolicy](s.simAPI, "authpolicies", &s.kinds)
	s.httpRoutes = newSimKind[index.Route](s.simAPI, "httproutes", &s.kinds)
	s.gateways = newSimKind[index.Gateway](s.simAPI, "gateways", &s.kinds)
	s.sets = newSimKind[index.Gateway](s.simAPI, "listenersets", &s.kinds)
	s.namespaces = newSimKind[index.Namespace](s.simAPI, "namespaces", &s.kinds)
	s.classes = newSimKind[index.GatewayClass](s.simAPI, "gatewayclasses", &s.kinds)
	s.services = newSimKind[index.Service](s.simAPI, "services", &s.kinds)
	s.definitions = newSimKind[generated.Definition](s.simAPI, "customresourcedefinitions", &s.kinds)
	s.generated = map[generated.Kind]*simKind[generated.Object]{}
	for _, kind := range []generated.Kind{generated.Config, generated.Check, generated.Filter} {
		s.generated[kind] = newSimKind[generated.Object](s.simAPI, string(kind), &s.kinds)
	}
	s.definitions.store(object("CustomResourceDefinition", "", definitionName(), "", ""))
	s.gateways.store(object("Gateway", "edge", "public", "", "allowedListeners: {namespaces: {from: All}}, "+listeners(80)))
	for i, namespace := range []string{"a", "a", "b", "b"} {
		route := &simRoute{namespace: namespace, name: fmt.Sprint("r", i), host: s.someHost(), scheme: s.random.IntN(2)}
		s.routes = append(s.routes, route)
		s.putRoute(route)
		s.putPolicy(route)
	}
	s.settle()
}

func object(kind, namespace, name, annotations, spec string) []byte {
	return must(yaml.ToJSON(fmt.Appendf(nil, "kind: %s\nmetadata: {namespace: %q, name: %s, annotations: {%s}}\nspec: {%s}",
		kind, namespace, name, annotations, spec)))
}

func listeners(port int) string {
	return fmt.Sprintf("listeners: [{name: l, protocol: HTTP, port: %d, hostname: '*.test', allowedRoutes: {namespaces: {from: All}}}]", port)
}

func (s *sim) someHost() string {
	return []string{"x.test", "x.test", "y.test", "z.test"}[s.random.IntN(4)]
}

func (s *sim) putRoute(r *simRoute) {
	if r.host == "" {
		s.httpRoutes.drop(types.NamespacedName{Namespace: r.namespace, Name: r.name})
		return
	}
	parent, annotations := "{namespace: edge, name: public}", ""
	if r.set != 0 {
		parent = fmt.Sprintf("{kind: ListenerSet, name: s%d}", r.set)
	}
	if r.public {
		annotations = index.PublicAnnotation + ": meant"
	}
	s.httpRoutes.store(object("HTTPRoute", r.namespace, r.name, annotations,
		fmt.Sprintf("parentRefs: [%s], hostnames: [%s], rules: [{matches: [{path: {value: /%s}}]}]", parent, r.host, r.name)))
}

func (s *sim) putPolicy(r *simRoute) {
	rules := ""
	if r.narrow {
		rules = "rules: [{paths: [/" + r.name + "/admin]}], "
	}
	if r.invalid {
		rules = "rules: [{methods: [get]}], "
	}
	s.storePolicy(r.namespace, r.name, r.scheme, fmt.Sprintf("%stargetRef: {kind: HTTPRoute, name: %s}", rules, r.name))
}

func (s *sim) storePolicy(namespace, name string, scheme int, spec string) {
	if scheme == 0 {
		s.policies.drop(types.NamespacedName{Namespace: namespace, Name: name})
		return
	}
	s.policies.store(object("AuthPolicy", namespace, name, "", fmt.Sprintf("%s, authScheme: {authentication: {%s-%d: {apiKey: {}}}}", spec, name, scheme)))
}

func (r *simRoute) requests() []simRequest {
	id := r.namespace + "." + r.name
	return []simRequest{{id, r.host, "/" + r.name + "/admin"}, {id, r.host, "/" + r.name + "/other"}}
}

// meant is the one rule.
func (s *sim) meant(r *simRoute, request simRequest) string {
	switch {
	case r.scheme != 0 && r.invalid:
		return denied
	case r.scheme != 0 && (s.floor != 0 || !r.narrow || strings.HasSuffix(request.path, "/admin")):
		return fmt.Sprint(r.name, "-", r.scheme)
	case r.scheme == 0 && !r.public && s.floor != 0:
		return fmt.Sprint("floor-", s.floor)
	}
	return open
}

// edit is one write of a user's, or two that are each right only together.
func (s *sim) edit() {
	s.revision++
	r := s.routes[s.random.IntN(len(s.routes))]
	touched, choice := []*simRoute{r}, s.random.IntN(10)
	switch choice {
	case 0:
		s.floor, touched = (s.revision+1)*s.random.IntN(2), s.routes
		s.storePolicy("edge", "floor", s.floor, "targetRef: {kind: Gateway, name: public}")
	case 1, 2:
		r.host = []string{s.someHost(), s.someHost(), ""}[s.random.IntN(3)]
	case 3, 4:
		r.set = s.revision
		// Only an object of the route's own makes the controller read it live. Without one, its host may be locked for a moment.
		if r.scheme != 0 || s.floor != 0 || s.hasFilter(r) {
			touched = nil
		}
		s.sets.store(object("ListenerSet", r.namespace, fmt.Sprint("s", r.set), "", "parentRef: {namespace: edge, name: public}, "+listeners(8000+r.set)))
	case 5:
		r.public = !r.public
	default:
		r.scheme, r.narrow, r.invalid = (s.revision+1)*min(s.random.IntN(3), 1), s.random.IntN(3) == 0, s.random.IntN(6) == 0
		s.putPolicy(r)
	}
	if 1 <= choice && choice <= 5 {
		s.putRoute(r)
	}
	s.log = append(s.log, fmt.Sprintf("EDIT %d: %+v, floor %d", choice, *r, s.floor))
	for _, r := range touched {
		s.allowFor(r)
	}
}

func (s *sim) hasFilter(r *simRoute) bool {
	return slices.ContainsFunc(s.controller.caches.listGenerated(), func(o *generated.Object) bool { return o.Route.Name == r.name })
}

// allowFor lets the requests of a route that has been touched be denied, or get what is meant now.
func (s *sim) allowFor(r *simRoute) {
	for request, outcomes := range s.allowed {
		switch {
		case request.route != r.namespace+"."+r.name:
		case request.host != r.host || s.meant(r, request) == open || outcomes[open]:
			delete(s.allowed, request)
		default:
			outcomes[denied], outcomes[s.meant(r, request)] = true, true
			// Until its own policy's objects arrive, a route stays with the Gateway's, also if that is edited meanwhile.
			if slices.ContainsFunc(slices.Collect(maps.Keys(outcomes)), func(o string) bool { return strings.HasPrefix(o, "floor-") }) {
				outcomes[fmt.Sprint("floor-", s.floor)] = true
			}
		}
	}
}

func (s *sim) check(write string) {
	if s.fault != nil {
		return
	}
	s.log = append(s.log, write)
	for _, request := range slices.SortedFunc(maps.Keys(s.allowed), byText) {
		if got := s.outcome(request); !s.allowed[request][got] && s.fault == nil {
			s.fault = fmt.Errorf("%v is %s, want one of %v", request, got, s.allowed[request])
		}
	}
}

// lead starts a term, on a replica whose caches may each be as old as the last quiet moment.
func (s *sim) lead() {
	for i, kind := range s.kinds {
		if s.quiet != nil {
			kind.rewind(s.quiet[i] + s.random.IntN(kind.length()-s.quiet[i]+1))
		}
	}
	c := &caches{
		policies: s.policies.resource(), routes: map[string]*resource[index.Route]{index.RouteKind: s.httpRoutes.resource()},
		parents:    map[string]*resource[index.Gateway]{index.GatewayKind: s.gateways.resource(), index.ListenerSetKind: s.sets.resource()},
		namespaces: s.namespaces.resource(), classes: s.classes.resource(), services: s.services.resource(), definitions: s.definitions.resource(),
		generated: map[generated.Kind]*resource[generated.Object]{},
	}
	for kind, objects := range s.generated {
		c.generated[kind] = objects.resource()
	}
	if s.trusting {
		c.parents[index.ListenerSetKind].client = cachedReads[index.Gateway]{s.sets}
	}
	s.controller = &controller{
		caches: c, builder: auth.Builder{Verdicts: &auth.Verdicts{}}, statuses: simStatuses{policies: s.policies},
		now: func() time.Time { return s.now }, failures: &atomic.Uint64{},
	}
	must(0, s.controller.begin(context.Background()))
	s.log = append(s.log, "NEW LEADER")
}

// cachedReads answers a live read from the cache.
type cachedReads[T any] struct{ *simKind[T] }

func (c cachedReads[T]) Get(_ context.Context, namespace, name string) (*T, error) {
	if obj := (simCache[T]{c.simKind}).Get(namespace, name); obj != nil {
		return obj, nil
	}
	return nil, c.notFound(name)
}

// step makes a plan and some of its writes, in any order. It returns how many tasks the plan had.
func (s *sim) step() int {
	if s.controller == nil || s.faulty && s.random.IntN(8) == 0 {
		s.lead()
	}
	for _, kind := range s.kinds {
		kind.advance(s.random.IntN(3))
	}
	s.now = s.now.Add(time.Second)
	due, _ := s.controller.schedule(s.controller.plan().tasks())
	s.random.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
	for _, t := range due[:min(len(due), 1+s.random.IntN(8))] {
		s.goAhead()
		s.controller.run(klog.NewContext(context.Background(), klog.Logger{}), t)
	}
	return s.controller.left
}

// goAhead now and then lets a route's objects be written between a whole plan and its writes, from newer caches.
func (s *sim) goAhead() {
	if !s.faulty || s.random.IntN(2) > 0 {
		return
	}
	for _, kind := range s.kinds {
		kind.advance(s.random.IntN(3))
	}
	r := s.routes[s.random.IntN(len(s.routes))]
	p, steps := s.controller.planAhead([]routing.Ref{{Kind: index.RouteKind, Namespace: r.namespace, Name: r.name}})
	if len(steps) == 0 {
		return
	}
	whole := s.controller.plan().next.Steps
	for _, step := range steps {
		alike := func(other plan.Step) bool {
			return other.Want != nil && bytes.Equal(other.Want.Manifest(), step.Want.Manifest())
		}
		if !slices.ContainsFunc(whole, alike) && s.fault == nil {
			s.fault = fmt.Errorf("only the plan for one route writes %s", step.Want.Manifest())
		}
		s.ahead++
		s.log = append(s.log, "AHEAD")
		_ = p.taskFor(step).run(klog.NewContext(context.Background(), klog.Logger{})) // the whole plan tries again
	}
}

func (s *sim) settle() {
	s.faulty = false
	for round, idle := 0, 0; idle < 2 && s.fault == nil; round++ {
		s.playAuthorino()
		for _, kind := range s.kinds {
			kind.advance(kind.length())
		}
		if idle++; s.step() > 0 {
			idle = 0
		}
		if round > 200 {
			s.fault = errors.New("the writes never end")
		}
	}
	s.quiet, s.allowed = nil, map[simRequest]map[string]bool{}
	for _, kind := range s.kinds {
		s.quiet = append(s.quiet, kind.length())
	}
	guarded := s.floor != 0
	for _, r := range s.routes {
		if r.host == "" {
			continue
		}
		for _, request := range r.requests() {
			s.allowed[request] = map[string]bool{s.meant(r, request): true}
		}
		guarded = guarded || r.scheme != 0
		p, err := s.policies.Get(context.Background(), r.namespace, r.name)
		if err == nil && s.fault == nil && (p.Condition(index.Ready).Reason == index.Ready) == r.invalid {
			s.fault = fmt.Errorf("%+v has %+v", r, p.Status.Conditions)
		}
	}
	s.check("QUIET")
	for kind, objects := range s.generated {
		if !guarded && len(objects.live) > 0 && s.fault == nil {
			s.fault = fmt.Errorf("%d objects of the kind %s are left", len(objects.live), kind)
		}
	}
}
