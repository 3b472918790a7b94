package routing

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// VirtualHost is the routes that have one binding. A request goes to the most specific one on its port.
type VirtualHost struct {
	Binding
	// Routes is sorted, oldest first, and Matches counts their matches.
	Routes  []*index.Route
	Matches int

	// favoursYounger says that some route is in the Gateway's namespace, and the oldest is not.
	favoursYounger bool
	// byRule is filled on demand by RoutesWithRule.
	byRule map[string][]*index.Route
}

// Serving is the requests for a host that one route may get, on one port of a Gateway.
type Serving struct {
	Gateway     *Gateway
	VirtualHost *VirtualHost
	Route       *index.Route
	// Host is the virtual host's, or lies under it.
	Host string
	// Likely is false if a more specific virtual host has the host. The route gets the requests all the same
	// if Istio drops the other's routes or listener, or if the client's SNI picks this route's listener.
	Likely bool

	among *overlapping
}

// overlapping is the virtual hosts that have some name in common with one host.
type overlapping struct {
	all       []*VirtualHost
	byBinding map[Binding]*VirtualHost
	// narrowest has, by port, the most specific one that covers the host.
	narrowest map[int32]string
}

// MayServe yields all that may serve some name of a host, by virtual host and then oldest first.
func (g *Gateway) MayServe(host string) iter.Seq[Serving] {
	return func(yield func(Serving) bool) {
		among := g.overlapping(host)
		for _, v := range among.all {
			for _, route := range v.Routes {
				if !yield(g.serving(among, v, route, host)) {
					return
				}
			}
		}
	}
}

// Servings is MayServe for one route, or with nil for all.
func (g *Gateway) Servings(route *index.Route, host string) iter.Seq[Serving] {
	if route == nil {
		return g.MayServe(host)
	}
	var found []Serving
	for _, b := range g.Bindings(route) {
		if !index.HostsOverlap(b.Host, host) {
			continue
		}
		part := index.NarrowerHost(b.Host, host)
		// The route may have changed since it was read.
		if among := g.overlapping(part); among.byBinding[b] != nil {
			found = append(found, g.serving(among, among.byBinding[b], route, part))
		}
	}
	return slices.Values(found)
}

func (g *Gateway) serving(among *overlapping, v *VirtualHost, route *index.Route, host string) Serving {
	likely := !index.HostCovers(v.Host, host) || among.narrowest[v.Port] == v.Host
	return Serving{Gateway: g, VirtualHost: v, Route: route, Host: index.NarrowerHost(v.Host, host), Likely: likely, among: among}
}

// LikelyVirtualHosts returns, for each port, the one that a request for a name goes to.
func (g *Gateway) LikelyVirtualHosts(name string) []*VirtualHost {
	among := g.overlapping(name)
	return lists.Where(among.all, func(v *VirtualHost) bool { return among.narrowest[v.Port] == v.Host })
}

// Narrowed returns the part of the serving that is for a host under its own.
func (s Serving) Narrowed(host string) Serving {
	s.Host = host
	for _, wide := range index.HostAndWider(host) {
		if wide == s.VirtualHost.Host {
			break
		}
		s.Likely = s.Likely && s.among.byBinding[Binding{s.VirtualHost.Port, wide}] == nil
	}
	return s
}

// Beneath returns the virtual hosts on the serving's port that lie under its host, and likely get their names.
func (s Serving) Beneath() []*VirtualHost {
	if !index.IsWildcard(s.Host) {
		return nil
	}
	return lists.Where(s.among.all, func(v *VirtualHost) bool {
		return v.Port == s.VirtualHost.Port && v.Host != s.Host && index.HostCovers(s.Host, v.Host)
	})
}

// OnEachPort returns the virtual hosts that have the very host of the serving's.
func (s Serving) OnEachPort() (found []*VirtualHost) {
	for port := range s.Gateway.overlapping(s.VirtualHost.Host).narrowest {
		if v := s.Gateway.overlapping(s.VirtualHost.Host).byBinding[Binding{port, s.VirtualHost.Host}]; v != nil {
			found = append(found, v)
		}
	}
	slices.SortFunc(found, func(a, b *VirtualHost) int { return a.compare(b.Binding) })
	return found
}

func (g *Gateway) overlapping(host string) *overlapping {
	if known := g.virtualHosts[host]; known != nil {
		return known
	}
	o := &overlapping{byBinding: map[Binding]*VirtualHost{}, narrowest: map[int32]string{}}
	for _, route := range g.candidates(host) {
		for _, b := range g.Bindings(route) {
			if !index.HostsOverlap(b.Host, host) {
				continue
			}
			if o.byBinding[b] == nil {
				o.byBinding[b] = &VirtualHost{Binding: b}
			}
			v := o.byBinding[b]
			v.Routes, v.Matches = append(v.Routes, route), v.Matches+len(route.Matches)
			v.favoursYounger = v.favoursYounger || route.Namespace == g.Namespace && v.Routes[0].Namespace != g.Namespace
			if index.HostCovers(b.Host, host) {
				o.narrowest[b.Port] = index.NarrowerHost(cmp.Or(o.narrowest[b.Port], index.AnyHost), b.Host)
			}
		}
	}
	o.all = slices.SortedFunc(maps.Values(o.byBinding), func(a, b *VirtualHost) int { return a.compare(b.Binding) })
	g.virtualHosts[host] = o
	return o
}

// candidates returns, oldest first, at least the routes that are served for some name of a host.
func (g *Gateway) candidates(host string) []*index.Route {
	byParent, keys := HostlessKey, OverlapKeys(host)
	if host == index.AnyHost {
		byParent, keys = ParentKey, nil
	}
	keys = append(keys, byParent(index.GatewayKind, g.NamespacedName()))
	for _, set := range g.Sets {
		if slices.ContainsFunc(set.Listeners, func(l index.Listener) bool { return index.HostsOverlap(l.Host, host) }) {
			keys = append(keys, byParent(index.ListenerSetKind, set.NamespacedName()))
		}
	}
	var routes []*index.Route
	for _, key := range keys {
		routes = append(routes, g.objects.Routes(key)...)
	}
	routes = slices.DeleteFunc(routes, func(route *index.Route) bool { return len(g.Bindings(route)) == 0 })
	slices.SortFunc(routes, func(a, b *index.Route) int { return cmp.Or(a.CompareAge(&b.Meta), cmp.Compare(a.Kind(), b.Kind())) })
	return slices.CompactFunc(routes, (*index.Route).Same)
}

// RuleNames returns the names that Istio gives to the Envoy routes of a route's rules.
func RuleNames(route *index.Route) []string {
	names := make([]string, len(route.RuleNames))
	for i, own := range route.RuleNames {
		names[i] = cmp.Or(own, route.Namespace+"."+route.Name+"."+strconv.Itoa(i))
	}
	return names
}

// RoutesWithRule returns the routes that have a name among their RuleNames.
func (v *VirtualHost) RoutesWithRule(name string) []*index.Route {
	if v.byRule == nil {
		v.byRule = map[string][]*index.Route{}
		for _, route := range v.Routes {
			for _, name := range RuleNames(route) {
				v.byRule[name] = append(v.byRule[name], route)
			}
		}
	}
	return v.byRule[name]
}
