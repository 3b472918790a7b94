package routing

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Gateway is a Gateway with the ListenerSets that it admits, and the routes that attach to any of them.
type Gateway struct {
	*index.Gateway
	// Sets and Attachments have the oldest first.
	Sets        []*index.Gateway
	Attachments []*Attachment

	objects Objects
	sets    map[types.NamespacedName]*index.Gateway
	reaches map[string]*Reach
}

// Attachment is one route on one Gateway.
type Attachment struct {
	Route *index.Route
	*Reach
}

// Reach is where a route is served. Routes that are alike may share one.
type Reach struct {
	// Hosts are its hostnames intersected with its listeners'. Nothing is taken away for a more specific listener,
	// since Istio may drop that one, and a client's SNI may pass it by.
	Hosts index.Hosts
	// Ports is sorted.
	Ports []int32
}

// Gateways returns, sorted, the Gateways that are wanted.
func (o Objects) Gateways(wanted func(types.NamespacedName) bool) []*Gateway {
	byName := map[types.NamespacedName]*Gateway{}
	for ref, parent := range o.Parents {
		if name := parent.NamespacedName(); ref.Kind == index.GatewayKind && wanted(name) {
			byName[name] = &Gateway{Gateway: parent, objects: o, sets: map[types.NamespacedName]*index.Gateway{}, reaches: map[string]*Reach{}}
		}
	}
	if len(byName) == 0 {
		return nil
	}
	for _, set := range o.Parents {
		if g := byName[set.Parent]; g != nil && o.Selects(g.ListenerSetsFrom, set.Namespace) {
			g.Sets, g.sets[set.NamespacedName()] = append(g.Sets, set), set
		}
	}
	for _, route := range o.Routes {
		for _, name := range o.GatewaysOf(route) {
			if g := byName[name]; g != nil {
				g.attach(route)
			}
		}
	}
	for _, g := range byName {
		slices.SortFunc(g.Sets, func(a, b *index.Gateway) int { return a.CompareAge(&b.Meta) })
		slices.SortFunc(g.Attachments, func(a, b *Attachment) int {
			return cmp.Or(a.Route.CompareAge(&b.Route.Meta), cmp.Compare(a.Route.Kind(), b.Route.Kind()))
		})
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *Gateway) int { return cmp.Compare(a.ID(), b.ID()) })
}

func (g *Gateway) attach(route *index.Route) {
	// A route with no hostnames may get thousands from its listeners, and so may hundreds of its like.
	likeness := ""
	if slices.ContainsFunc(route.Hosts, index.IsWildcard) {
		refs := func(parents []index.Parent) []string {
			return lists.Set(lists.Map(parents, func(ref index.Parent) string { return fmt.Sprint(ref) }))
		}
		likeness = fmt.Sprintln(route.Kind(), route.Namespace, route.Hosts, refs(route.Parents), refs(route.ListenerSets))
	}
	reach := g.reaches[likeness]
	if reach == nil {
		reach = g.reachOf(route)
	}
	if likeness != "" {
		g.reaches[likeness] = reach
	}
	if len(reach.Hosts) > 0 {
		g.Attachments = append(g.Attachments, &Attachment{route, reach})
	}
}

func (g *Gateway) reachOf(route *index.Route) *Reach {
	reach := &Reach{}
	for b := range g.bindings(route) {
		reach.Hosts, reach.Ports = append(reach.Hosts, b.host), append(reach.Ports, b.listener.Port)
	}
	return &Reach{lists.Set(reach.Hosts), slices.Clone(lists.Set(reach.Ports))}
}

// binding is a host that a route has from one listener.
type binding struct {
	parent   *index.Gateway
	listener *index.Listener
	host     string
}

// bindings may yield one more than once.
func (g *Gateway) bindings(route *index.Route) iter.Seq[binding] {
	return func(yield func(binding) bool) {
		namespace := g.objects.Namespace(route.Namespace)
		bind := func(parent *index.Gateway, ref index.Parent) bool {
			for i := range parent.Listeners {
				l := &parent.Listeners[i]
				for _, host := range route.Hosts {
					fits := index.HostsOverlap(host, l.Host) && attaches(l, ref, route.Kind(), namespace)
					if fits && !yield(binding{parent, l, index.NarrowerHost(host, l.Host)}) {
						return false
					}
				}
			}
			return true
		}
		for _, ref := range route.Parents {
			if ref.Gateway == g.NamespacedName() && !bind(g.Gateway, ref) {
				return
			}
		}
		for _, ref := range route.ListenerSets {
			if set := g.sets[ref.Gateway]; set != nil && !bind(set, ref) {
				return
			}
		}
	}
}

// Parents returns the Gateway itself and its ListenerSets.
func (g *Gateway) Parents() []*index.Gateway { return append([]*index.Gateway{g.Gateway}, g.Sets...) }

// Listening returns the hosts and the ports of the HTTP and HTTPS listeners of some Gateways or ListenerSets, sorted.
func Listening(parents ...*index.Gateway) (hosts index.Hosts, ports []int32) {
	for _, parent := range parents {
		for _, l := range parent.Listeners {
			hosts, ports = append(hosts, l.Host), append(ports, l.Port)
		}
	}
	return lists.Set(hosts), lists.Set(ports)
}

// RuleName returns the name that Istio gives to the Envoy routes of a route's rule.
func RuleName(route *index.Route, rule int) string {
	if own := route.RuleNames[rule]; own != "" {
		return own
	}
	return route.Namespace + "." + route.Name + "." + strconv.Itoa(rule)
}
