package auth

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Host is the virtual hosts that have one name, on every port.
type Host struct {
	Name string
	// Beneath is sorted, and has the Gateway's other hosts under this wildcard.
	Beneath index.Hosts
	*RouteGroup
}

// RouteGroup is the routes of a host. Hosts with the same routes share one, and all that is worked out for it, since a
// few hundred routes with no hostnames can be on thousands of hosts.
type RouteGroup struct {
	Routes []*Route
	// Setting is that of a rule with no patch of its own, or nil. Owner is the policy whose lookup key or stamp it has.
	Setting *generated.Setting
	Owner   *Policy

	gateway *Gateway
	// hosts is sorted.
	hosts index.Hosts
	// floored says that the Gateway's policy is meant for some names of each host.
	floored bool
	// common is the judgement of all its routes but the free ones. It is nil if there are several, or none.
	common *Judgement
	// clashing has the names of rules that routes with different judgements share.
	clashing map[string]bool

	// extends is the group with the routes that were added before its own, until Routes has them all.
	extends *RouteGroup
}

// findHosts fills Hosts and groups, once the Gateway has its policies.
func (g *Gateway) findHosts() {
	var reaches []*routing.Reach
	alike := make(map[*routing.Reach][]*Route, len(g.Routes))
	for _, route := range g.Routes {
		if alike[route.Reach] == nil {
			reaches = append(reaches, route.Reach)
		}
		alike[route.Reach] = append(alike[route.Reach], route)
	}
	// Each host starts in one of two empty groups, and moves on with each reach that has it.
	empty := map[bool]*RouteGroup{false: {gateway: g}, true: {gateway: g, floored: true}}
	g.Hosts = make(map[string]*Host, len(reaches))
	next := map[*RouteGroup]*RouteGroup{}
	for _, reach := range reaches {
		clear(next)
		for _, name := range reach.Hosts {
			h := g.Hosts[name]
			if h == nil {
				floored := slices.ContainsFunc(g.floors, func(s *Scope) bool { return s.everyHost || s.Hosts.Overlaps(name) })
				h = &Host{Name: name, RouteGroup: empty[floored]}
				g.Hosts[name] = h
			}
			if next[h.RouteGroup] == nil {
				next[h.RouteGroup] = &RouteGroup{Routes: alike[reach], gateway: g, floored: h.floored, extends: h.RouteGroup}
			}
			h.RouteGroup = next[h.RouteGroup]
		}
	}
	hosts := g.SortedHosts()
	g.gatherGroups(hosts)
	findBeneath(hosts)
}

// gatherGroups gives each group that a host has ended in all of its routes, the oldest first.
func (g *Gateway) gatherGroups(hosts []*Host) {
	gathered := make(map[*RouteGroup]*RouteGroup, len(hosts))
	for _, h := range hosts {
		if gathered[h.RouteGroup] == nil {
			whole := &RouteGroup{gateway: g, floored: h.floored}
			for part := h.RouteGroup; part != nil; part = part.extends {
				whole.Routes = append(whole.Routes, part.Routes...)
			}
			slices.SortFunc(whole.Routes, func(a, b *Route) int {
				return cmp.Or(a.Route.CompareAge(&b.Route.Meta), cmp.Compare(a.Route.Kind(), b.Route.Kind()))
			})
			for _, route := range whole.Routes {
				route.groups = append(route.groups, whole)
			}
			gathered[h.RouteGroup], g.groups = whole, append(g.groups, whole)
		}
		h.RouteGroup = gathered[h.RouteGroup]
		h.hosts = append(h.hosts, h.Name)
	}
}

func findBeneath(sorted []*Host) {
	bySuffix := map[string]*Host{}
	for _, h := range sorted {
		if index.IsWildcard(h.Name) {
			bySuffix[h.Name[1:]] = h
		}
	}
	if len(bySuffix) == 0 {
		return
	}
	for _, h := range sorted {
		for i := range len(h.Name) + 1 {
			if i < len(h.Name) && h.Name[i] != '.' {
				continue
			}
			if wide := bySuffix[h.Name[i:]]; wide != nil && wide != h {
				wide.Beneath = append(wide.Beneath, h.Name)
			}
		}
	}
}

// SortedHosts returns the Hosts by name.
func (g *Gateway) SortedHosts() []*Host {
	return slices.SortedFunc(maps.Values(g.Hosts), func(a, b *Host) int { return cmp.Compare(a.Name, b.Name) })
}
