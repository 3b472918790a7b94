//go:build traffic

package traffic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/stack"
)

// world is a few Gateways, routes and policies. Its hosts are its own, and its namespaces and ports are those of its slot,
// so that one world of each slot can run at the same time.
type world struct {
	*rand.Rand
	seed, slot int
	domain     string
	gateways   []*gateway
	routes     []*route
}

type gateway struct {
	namespace, name string
	listeners       []*listener
	// mapsPorts has the Service lead each port to another, which Envoy binds.
	mapsPorts bool
	policy    *policy
}

type listener struct {
	gateway    *gateway
	name, host string
	port       int
	tls        bool
	// set is the namespace of the ListenerSet that has the listener, if one does.
	set string
}

// route has a backend of its own name, or redirects to a host that spells its name.
type route struct {
	kind, namespace, name string
	parents               []parent
	hostnames             []string
	rules                 []match
	// These are the three ways to ask for no credential.
	redirects, public, solver bool
	policy                    *policy
}

// parent names one listener, or with whole all that its Gateway or ListenerSet has.
type parent struct {
	*listener
	whole bool
}

// match is a rule of a route.
type match struct {
	name, path, method string
	exact, header      bool
}

// policy takes the API key that is its name, unless it is anonymous.
type policy struct {
	namespace, name string
	anonymous       bool
	rules           []rule
	// A Gateway's policy says who may override it.
	overrides        string
	refusesAnonymous bool
}

type rule struct {
	hosts, methods, notMethods, paths, notPaths []string
	ports                                       []int
}

const (
	solverPath = "/.well-known/acme-challenge/t0ken"
	grpcPath   = "/shop.Orders/Get"
)

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func (w *world) namespace(team string) string { return fmt.Sprintf("slot%d-%s", w.slot, team) }

// host returns a name in the world's domain.
func (w *world) host(labels string) string { return labels + "." + w.domain }

// newWorld gives the same world for a seed in any slot, but for its namespaces and ports.
func newWorld(seed, slot int) *world {
	w := &world{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), seed: seed, slot: slot, domain: fmt.Sprintf("w%d.example", seed)}
	for i := range pick(w, 1, 1, 1, 1, 2) {
		w.gateways = append(w.gateways, w.newGateway(i))
	}
	for i := range 2 + w.IntN(5) {
		w.routes = append(w.routes, w.newRoute(i))
	}
	return w
}

func (w *world) newGateway(index int) *gateway {
	g := &gateway{namespace: w.namespace("platform"), name: fmt.Sprint("gateway", index), mapsPorts: w.oneIn(5)}
	for i := range 1 + w.IntN(4) {
		// Of the Gateway's three ports, the last has TLS.
		offset := pick(w, 0, 0, 1, 2, 2)
		l := &listener{gateway: g, name: fmt.Sprint("l", i), port: 2000 + 20*w.slot + 10*index + offset, tls: offset == 2}
		l.host = w.host(pick(w, "*", "*", "*", "*.sub", "a", "a.sub"))
		if i > 0 && w.oneIn(3) {
			l.set = w.namespace(pick(w, "a", "b"))
		}
		if !slices.ContainsFunc(g.listeners, func(other *listener) bool { return other.port == l.port && other.host == l.host }) {
			g.listeners = append(g.listeners, l)
		}
	}
	if w.oneIn(2) {
		g.policy = &policy{namespace: g.namespace, name: g.name, overrides: pick(w, "All", "All", "All", "Same", "None")}
		g.policy.refusesAnonymous = w.oneIn(6)
		if w.oneIn(3) {
			g.policy.rules = w.newRules(g.listeners[:1], []string{g.listeners[0].host})
		}
	}
	return g
}

func (w *world) newRoute(index int) *route {
	r := &route{kind: "HTTPRoute", namespace: w.namespace(pick(w, "platform", "a", "a", "b", "b")), name: fmt.Sprint("route", index)}
	for _, g := range w.gateways {
		if g == w.gateways[index%len(w.gateways)] || w.oneIn(2) {
			r.parents = append(r.parents, parent{pick(w, g.listeners...), w.IntN(3) > 0})
		}
	}
	// A few routes are left with no host on their listeners.
	for try := 0; try == 0 || try < 3 && r.hosts(nil) == nil; try++ {
		r.hostnames = nil
		for range pick(w, 0, 1, 1, 1, 2) {
			r.hostnames = slices.Compact(append(r.hostnames, w.host(pick(w, "a", "a", "a", "b", "a.sub", "sub", "*", "*.sub"))))
		}
	}
	switch w.IntN(12) {
	case 0:
		r.kind, r.rules = "GRPCRoute", []match{{path: grpcPath, exact: true}}
	case 1:
		r.solver, r.rules = true, []match{{path: solverPath, exact: true}}
	case 2:
		r.redirects = true
	case 3:
		r.public = true
	}
	if r.rules == nil {
		for i := range pick(w, 1, 1, 2) {
			m := match{path: pick(w, "/", "/", "/api", "/api/admin", "/docs"), exact: w.oneIn(6), header: w.oneIn(10)}
			m.method = pick(w, "", "", "", "", "GET", "POST")
			if w.oneIn(4) {
				m.name = fmt.Sprint(r.name, "-", i)
			}
			r.rules = append(r.rules, m)
		}
	}
	if asksForNone := r.redirects || r.public || r.solver; w.IntN(10) < map[bool]int{false: 6, true: 2}[asksForNone] {
		r.policy = &policy{namespace: r.namespace, name: r.name, anonymous: w.oneIn(5)}
		if hosts := r.hosts(nil); len(hosts) > 0 && w.oneIn(3) {
			r.policy.rules = w.newRules(r.listeners(), hosts)
		}
	}
	return r
}

// newRules names only hosts and ports that the target is served on, since admission refuses others.
func (w *world) newRules(listeners []*listener, hosts []string) (rules []rule) {
	for range pick(w, 1, 1, 2) {
		var r rule
		switch w.IntN(6) {
		case 0, 1:
			r.paths = []string{pick(w, "/api*", "/api/admin", "/docs/*", "*/1", "/api/{*}/1")}
		case 2:
			r.notPaths = []string{pick(w, "/docs", "/api/*")}
		case 3:
			r.methods = []string{pick(w, "GET", "POST")}
		case 4:
			r.notMethods = []string{"GET"}
		case 5:
			r.methods, r.paths = []string{"POST"}, []string{"/api*"}
		}
		if w.oneIn(4) {
			r.hosts = []string{pick(w, hosts...)}
		}
		l := pick(w, listeners...)
		serves := slices.ContainsFunc(hosts, func(host string) bool { return covers(l.host, host) })
		if w.oneIn(5) && l.set == "" && serves {
			r.ports = []int{l.port}
		}
		rules = append(rules, r)
	}
	return rules
}

func (r *route) id() string { return r.namespace + "/" + r.name }

func (r *route) listeners() (all []*listener) {
	for _, p := range r.parents {
		for _, l := range p.gateway.listeners {
			if l == p.listener || p.whole && l.set == p.set {
				all = append(all, l)
			}
		}
	}
	return all
}

// hosts returns the route's hostnames intersected with its listeners', on one Gateway or with nil on all.
func (r *route) hosts(g *gateway) (hosts []string) {
	for _, l := range r.listeners() {
		if g != nil && l.gateway != g {
			continue
		}
		if r.hostnames == nil {
			hosts = append(hosts, l.host)
		}
		for _, name := range r.hostnames {
			if covers(l.host, name) {
				hosts = append(hosts, name)
			} else if covers(name, l.host) {
				hosts = append(hosts, l.host)
			}
		}
	}
	return hosts
}

// policies returns those of the routes first. Admission would refuse some of them under their Gateway's policy, and the
// rule must hold for such stored ones too.
func (w *world) policies() (all []*policy) {
	for _, r := range w.routes {
		all = append(all, r.policy)
	}
	for _, g := range w.gateways {
		all = append(all, g.policy)
	}
	return slices.DeleteFunc(all, func(p *policy) bool { return p == nil })
}

// probe is a request, and the Gateway that it goes to.
type probe struct {
	stack.Request
	gateway *gateway
}

// probes returns a plain request for each rule, host and listener of each route, and for each of those an odd and a random one.
func (w *world) probes() (all []probe) {
	paths := []string{"/", "/api", "/api/admin", "/api/admin/1", "/docs", "/docs/1", solverPath, grpcPath}
	hosts := []string{w.host("a"), w.host("b"), w.host("x"), w.host("sub"), w.host("a.sub"), w.host("x.sub")}
	seen := map[string]bool{}
	add := func(l *listener, r stack.Request) {
		if r.Port = l.port; l.tls && r.SNI == "" {
			r.SNI = r.Host
		}
		if !seen[r.String()] {
			seen[r.String()], all = true, append(all, probe{r, l.gateway})
		}
	}
	for _, r := range w.routes {
		for _, l := range r.listeners() {
			for _, host := range r.hosts(l.gateway) {
				for _, m := range r.rules {
					plain := stack.Request{Method: pick(w, "GET", "POST"), Target: m.path, Host: strings.Replace(host, "*", "x", 1)}
					if m.method != "" {
						plain.Method = m.method
					}
					if m.header {
						plain.Headers = []string{"X-Canary: yes"}
					}
					add(l, plain)
					add(l, w.odd(plain, l.tls, hosts))
					add(l, stack.Request{Method: pick(w, "GET", "POST"), Target: pick(w, paths...), Host: pick(w, plain.Host, pick(w, hosts...))})
				}
			}
		}
	}
	w.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:min(len(all), 60)]
}

// odd spells a request's host, path or SNI as no ordinary client would.
func (w *world) odd(r stack.Request, tls bool, hosts []string) stack.Request {
	other := pick(w, hosts...)
	if tls {
		r.SNI = r.Host
	}
	switch kind := w.IntN(3); {
	case kind == 0 && tls:
		r.SNI = other
	case kind == 1:
		path := strings.TrimSuffix(r.Target, "/")
		r.Target = pick(w, "/"+r.Target, "/docs/.."+r.Target, path+"/./1", path+"//1", path+"/%2F1", path+"/1;x", path+"/[/1", path+"/%zz",
			r.Target+"?a=/docs", strings.Replace(r.Target, "a", "%61", 1), "http://"+other+r.Target)
	default:
		r.Host = pick(w, strings.ToUpper(r.Host), r.Host+":1", r.Host+":", r.Host+":abc", r.Host+":1."+other, r.Host+".", "."+r.Host,
			"u@"+r.Host, other+":1."+r.Host+":2")
	}
	return r
}
