package routing

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Topology remembers what it has worked out, so it is valid until one of its objects changes.
type Topology struct {
	objects  Objects
	gateways map[types.NamespacedName]*Gateway
}

// NewTopology returns one that has read nothing yet.
func NewTopology(objects Objects) *Topology {
	return &Topology{objects, map[types.NamespacedName]*Gateway{}}
}

// Gateway is a Gateway with the ListenerSets that it admits.
type Gateway struct {
	*index.Gateway
	Sets []*index.Gateway
	// OwnPorts are those of its own HTTP and HTTPS listeners.
	OwnPorts Ports
	// Streams are the ports of the TCP and TLS listeners, also of the sets.
	Streams Ports

	objects      Objects
	bindings     map[*index.Route][]Binding
	virtualHosts map[string]*overlapping
	// firstWith has the first parent with a listener for each binding. It is filled on demand.
	firstWith map[Binding]*index.Gateway
}

// Gateway returns nil for one that does not exist.
func (t *Topology) Gateway(name types.NamespacedName) *Gateway {
	g, known := t.gateways[name]
	if known {
		return g
	}
	if stored := t.objects.Gateways.Get(name.Namespace, name.Name); stored != nil {
		g = &Gateway{
			Gateway: stored, OwnPorts: Ports{}.WithListeners(stored),
			objects: t.objects, bindings: map[*index.Route][]Binding{}, virtualHosts: map[string]*overlapping{},
		}
		g.Sets = lists.Where(t.objects.ListenerSets.Find(ParentKey(index.GatewayKind, name)), g.admits)
		for _, parent := range g.Parents() {
			g.Streams = append(g.Streams, parent.StreamPorts...)
		}
		g.Streams = lists.Set(g.Streams)
	}
	t.gateways[name] = g
	return g
}

// Compare orders Gateways by namespace and name.
func (g *Gateway) Compare(other *Gateway) int { return cmp.Compare(g.ID(), other.ID()) }

// Parents returns the Gateway itself and its ListenerSets.
func (g *Gateway) Parents() []*index.Gateway { return append([]*index.Gateway{g.Gateway}, g.Sets...) }

func (g *Gateway) admits(set *index.Gateway) bool {
	return set != nil && set.Parent == g.NamespacedName() && g.objects.Selects(g.ListenerSetsFrom, set.Namespace)
}

// set returns the ListenerSet that a reference names, if the Gateway admits it.
func (g *Gateway) set(ref index.Parent) *index.Gateway {
	if set := g.objects.ListenerSets.Get(ref.Gateway.Namespace, ref.Gateway.Name); g.admits(set) {
		return set
	}
	return nil
}

// SetsOf returns the Gateway's ListenerSets that a route names.
func (g *Gateway) SetsOf(route *index.Route) []*index.Gateway {
	return lists.Where(lists.Map(route.ListenerSets, g.set), func(set *index.Gateway) bool { return set != nil })
}

// ListensFor reports whether some listener on a port is for a host.
func (g *Gateway) ListensFor(host string, port int32) bool {
	return slices.ContainsFunc(g.Parents(), func(parent *index.Gateway) bool {
		return slices.ContainsFunc(parent.Listeners, func(l index.Listener) bool { return l.Port == port && index.HostCovers(l.Host, host) })
	})
}

// ListenerHosts returns the hosts of the HTTP and HTTPS listeners of some Gateways or ListenerSets.
func ListenerHosts(parents ...*index.Gateway) index.Hosts {
	var hosts []string
	for _, parent := range parents {
		for _, l := range parent.Listeners {
			hosts = append(hosts, l.Host)
		}
	}
	return lists.Set(hosts)
}

// Ports is a sorted set of ports.
type Ports []int32

// With returns the union with some more.
func (p Ports) With(ports ...int32) Ports { return lists.Set(slices.Concat(p, ports)) }

// WithListeners returns the union with those of the HTTP and HTTPS listeners of some Gateways or ListenerSets.
func (p Ports) WithListeners(parents ...*index.Gateway) Ports {
	var ports []int32
	for _, parent := range parents {
		for _, l := range parent.Listeners {
			ports = append(ports, l.Port)
		}
	}
	return p.With(ports...)
}

// Binding is a host that a route is served for on a port.
type Binding struct {
	Port int32
	Host string
}

func (b Binding) compare(other Binding) int {
	return cmp.Or(cmp.Compare(b.Host, other.Host), cmp.Compare(b.Port, other.Port))
}

// Bindings returns, sorted by host, what a route is served for on the Gateway.
func (g *Gateway) Bindings(route *index.Route) []Binding {
	if known, ok := g.bindings[route]; ok {
		return known
	}
	found := map[Binding]bool{}
	for _, ref := range route.Parents {
		if ref.Gateway == g.NamespacedName() {
			g.bind(route, ref, g.Gateway, found)
		}
	}
	for _, ref := range route.ListenerSets {
		if set := g.set(ref); set != nil {
			g.bind(route, ref, set, found)
		}
	}
	g.bindings[route] = slices.SortedFunc(maps.Keys(found), Binding.compare)
	return g.bindings[route]
}

// HostsOf returns the hosts that a route is served for on the Gateway.
func (g *Gateway) HostsOf(route *index.Route) index.Hosts {
	return slices.Compact(lists.Map(g.Bindings(route), func(b Binding) string { return b.Host }))
}

func (g *Gateway) bind(route *index.Route, ref index.Parent, parent *index.Gateway, found map[Binding]bool) {
	serves := func(l *index.Listener) bool { return !g.repeats(parent, *l) }
	for l := range AttachedListeners(parent, ref, route.Kind(), g.objects.Namespace(route.Namespace), serves) {
		for _, host := range index.IntersectHosts(route.Hosts, []string{l.Host}) {
			if b := (Binding{l.Port, host}); !found[b] && !isolated(parent, *l, host) {
				found[b] = true
			}
		}
	}
}

// repeats reports whether a ListenerSet's listener has the port and the host of one of the Gateway's, or of
// an older ListenerSet's. Such a listener is in conflict, and serves nothing.
func (g *Gateway) repeats(parent *index.Gateway, l index.Listener) bool {
	if parent == g.Gateway {
		return false
	}
	if g.firstWith == nil {
		g.firstWith = map[Binding]*index.Gateway{}
		for _, other := range g.Parents() {
			for _, l := range other.Listeners {
				if first := g.firstWith[Binding{l.Port, l.Host}]; first == nil || first != g.Gateway && other.CompareAge(&first.Meta) < 0 {
					g.firstWith[Binding{l.Port, l.Host}] = other
				}
			}
		}
	}
	first := g.firstWith[Binding{l.Port, l.Host}]
	return first == g.Gateway || first != nil && isOlder(&first.Meta, &parent.Meta)
}

// isOlder is false where only their names decide, since Istio's versions differ on that.
func isOlder(a, b *index.Meta) bool {
	return a.Created != 0 && (b.Created == 0 || a.Created < b.Created)
}

// isolated reports whether a host belongs to a more specific listener than l. Only those of one Gateway
// or ListenerSet are compared: where Istio might still serve the route, it counts as served.
func isolated(parent *index.Gateway, l index.Listener, host string) bool {
	return host != l.Host && slices.ContainsFunc(parent.Listeners, func(other index.Listener) bool {
		beside := other.Port == l.Port && other.HTTPS == l.HTTPS && other.Host != l.Host
		return beside && index.HostCovers(l.Host, other.Host) && index.HostCovers(other.Host, host)
	})
}
