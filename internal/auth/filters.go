package auth

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// writeFilters turns the judgements into EnvoyFilters: one for the route tables, one for each host, and one for each
// route whose setting is not its host's. So a change of one policy rewrites no other's.
func (g *Gateway) writeFilters() {
	if len(g.Scopes) == 0 {
		return
	}
	hasWildcard := slices.ContainsFunc(g.Scopes, func(s *Scope) bool {
		checksOne := slices.ContainsFunc(s.Checked, func(rule generated.Rule) bool { return slices.ContainsFunc(rule.Hosts, index.IsWildcard) })
		return checksOne || s.Route != nil && s.Route.sends()
	})
	g.Base = generated.BaseFilter(g.NamespacedName(), hasWildcard)
	g.Open = generated.OpenConfig(g.NamespacedName(), g.cluster.Options.ConfigLabels)
	table := g.writeTable()
	for _, group := range g.groups {
		group.Setting, group.Owner = group.fallback()
		if group.Setting != nil {
			group.findClashes()
			group.writeFilters(table)
		}
	}
}

func (g *Gateway) place(owner *Policy, host string, route routing.Ref) generated.Place {
	var name types.NamespacedName
	if owner != nil {
		name = owner.NamespacedName()
	}
	return generated.Place{Owner: name, Gateway: g.NamespacedName(), Host: host, Route: route}
}

// writeTable returns the setting that a new host starts with, or nil.
func (g *Gateway) writeTable() *generated.Setting {
	if g.byFloor == nil {
		return nil
	}
	table := g.byFloor.Setting
	// A policy for some hosts alone leaves the lookup on the others, where a hand-written check may be, as it is.
	if !slices.ContainsFunc(g.floors, func(s *Scope) bool { return s.everyHost }) && !g.byFloor.Judge.Denies {
		table = generated.NewSetting("", table.Lock)
	}
	g.Table = generated.TableFilter(g.place(g.byFloor.Judge, "", routing.Ref{}), table)
	g.Filters = append(g.Filters, g.Table)
	for _, s := range g.floors {
		s.Filters = append(s.Filters, g.Table)
	}
	return table
}

// fallback returns the setting of the group's hosts, and the policy whose lookup key or stamp that has.
func (group *RouteGroup) fallback() (*generated.Setting, *Policy) {
	g := group.gateway
	switch {
	case group.common != nil:
		return group.common.Setting, group.common.Judge
	case lists.All(group.Routes, func(route *Route) bool { return route.Free }) && group.floored:
		return g.byFloor.Setting, g.byFloor.Judge // never open as a whole, since the next route may not be free
	case lists.All(group.Routes, func(route *Route) bool { return route.Free }):
		return nil, nil
	}
	// Each route with a judge gets patches of its own. What is left is the routes with none, and the rules that come
	// before their patch. Where there is none of the first kind, all of that is denied.
	unjudged := func(route *Route) bool { return group.Judgement(route) == g.unjudged }
	unpatched := func(route *Route) bool { return route.noRoom && len(route.scopes) > 0 }
	if !slices.ContainsFunc(group.Routes, unjudged) || slices.ContainsFunc(group.Routes, unpatched) {
		return g.denial(), nil
	}
	var lock generated.Lock
	var judges []*Policy
	for _, route := range lists.Where(group.Routes, func(route *Route) bool { return len(route.scopes) > 0 }) {
		judges = append(judges, group.Judgement(route).Judge)
		for _, s := range route.scopes {
			lock.Covers = append(lock.Covers, s.named...)
		}
	}
	only := judges[0]
	switch {
	case len(lock.Covers) == 0:
		return nil, nil
	case lock.Size() > maxObjectBytes:
		return g.denial(), nil
	case len(g.foreignChecks) > 0:
		// Someone else's check may be for the routes with no policy, and must still find its AuthConfig by the host.
		return generated.NewSetting("", lock), nil
	case len(judges) > 1 || only.Denies:
		return generated.NewSetting(g.OpenKey(), lock), nil
	}
	return g.settingFor(only, lock), only
}

func (group *RouteGroup) writeFilters(table *generated.Setting) {
	g, ofHosts := group.gateway, []*generated.Wanted{group.gateway.Table}
	if group.Setting != table {
		ofHosts = lists.Map(group.hosts, func(host string) *generated.Wanted {
			return generated.HostFilter(g.place(group.Owner, host, routing.Ref{}), group.Setting)
		})
		g.Filters = append(g.Filters, ofHosts...)
	}
	for _, route := range group.Routes {
		filters := ofHosts
		if patches := group.patches(route); patches != nil {
			filters = lists.Map(group.hosts, func(host string) *generated.Wanted {
				return generated.RouteFilter(g.place(group.Judgement(route).Judge, host, route.Ref()), patches)
			})
			g.Filters = append(g.Filters, filters...)
		}
		for _, s := range route.scopes {
			if s.Filters == nil {
				s.Filters = slices.Clip(filters) // most have one group, whose list they can share
			} else {
				s.Filters = append(s.Filters, filters...)
			}
		}
	}
}

func (group *RouteGroup) patches(route *Route) (patches []generated.RulePatch) {
	for rule := range route.Route.RuleNames {
		if setting := group.SettingOf(route, rule); setting != group.Setting {
			name := routing.RuleName(route.Route, rule)
			patches = append(patches, generated.RulePatch{Name: name, Setting: setting, OnlyRedirect: route.Free && route.Route.OnlyRedirects})
		}
	}
	return patches
}

// SettingOf returns the setting that Envoy applies to a rule of one of the group's routes, or nil.
func (group *RouteGroup) SettingOf(route *Route, rule int) *generated.Setting {
	own := group.Judgement(route).Setting
	if own == nil || own == group.Setting || group.Setting == nil || !group.gateway.hasRoom(route) {
		return group.Setting
	}
	// A patch knows a rule only by its name, and would give its setting to the other route too.
	if group.clashing[routing.RuleName(route.Route, rule)] {
		return group.Setting
	}
	return own
}

// Locked returns what the lock of a rule of one of the host's routes covers: for some of the host's names and the route's
// ports, and for all of them.
func (h *Host) Locked(route *Route, rule int) (some, all []spec.Requests) {
	if setting := h.SettingOf(route, rule); setting != nil {
		return Selected(setting.Lock.Covers, h.Name, route.Ports)
	}
	return nil, nil
}

// Matched returns at least the requests that one of the route's rules matches.
func (r *Route) Matched(rule int) []spec.Requests {
	return spec.ByMethod(lists.Where(r.Route.Matches, func(m index.RouteMatch) bool { return m.Rule == rule }))
}
