package plan

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// This file moves the objects of the releases before 0.4.0 to the present form, one Gateway at a time, while they serve:
//
//  1. Each AuthConfig gains its lookup key and stamp, and keeps its hosts and its guard. Authorino loads it.
//  2. The filters are created, that of the route table last.
//  3. The checks are rewritten, and then the DENY policies and the earlier filter go.
//  4. The AuthConfigs get their final hosts and guards.
//
// The stored objects alone say which step is next, so a new leader goes on where the last one stopped.

// awaitsConfigs says why step 2 cannot begin on a Gateway, or is nil.
func (p *Plan) awaitsConfigs(g *gateway) *spec.Problem {
	if len(g.former) == 0 || p.stored.Objects[g.Base.ID] != nil {
		return nil
	}
	waitsFor := func(what string) *spec.Problem {
		return spec.Problemf(index.ReasonUpgrading, "the earlier release's objects on Gateway %s stay in force until %s", g.ID(), what)
	}
	for _, o := range g.former {
		if p.stored.orphaned(o, p.cluster) {
			return waitsFor("AuthPolicy " + o.Owner.String() + ", which went with its CRD, is applied again, or its objects are deleted")
		}
	}
	// One team's scheme that cannot be stored or loaded must not hold up the others.
	ready := func(w *generated.Wanted) bool {
		stored, s := p.stored.Objects[w.ID], p.states[w.ID]
		return s.stuck != nil || !s.coming && (stored.Loaded() || stored.Broken != "")
	}
	if !ready(g.Open) {
		return waitsFor("Authorino has loaded " + g.Open.String())
	}
	for _, s := range g.Scopes {
		if w := p.configs[s.Policy]; w != nil && p.formerChecks[w.Owner] && !ready(w) {
			return waitsFor("Authorino has loaded the AuthConfig of each policy there")
		}
	}
	return nil
}

// hold says why a policy's check stays as an earlier release wrote it, or is nil.
func (p *Plan) hold(g *gateway, s *auth.Scope, check *generated.Object) *spec.Problem {
	opened := Opened(s, check, g.former)
	if len(opened) == 0 {
		return nil
	}
	p.held[check.Owner] = spec.Problemf(index.ReasonUpgrading, "the earlier release had this policy check %s too, beneath its wildcard, and "+
		"this one would leave that open, so the earlier check stays; give each a policy that covers all of it, or the annotation %s",
		lists.Brief(lists.Map(opened, routing.Ref.String)), index.PublicAnnotation)
	return p.held[check.Owner]
}

// Opened returns the routes beneath a route's wildcard that would lose the check which an earlier release wrote for its
// policy, and that nobody has said may be open. former has that release's objects on the Gateway.
func Opened(s *auth.Scope, check *generated.Object, former []*generated.Object) (opened []routing.Ref) {
	if s.Route == nil {
		return nil
	}
	for _, wildcard := range lists.Where(s.Route.Hosts, index.IsWildcard) {
		for _, name := range lists.Without(s.Gateway.Hosts[wildcard].Beneath, s.Route.Hosts.Has) {
			h := s.Gateway.Hosts[name]
			for _, route := range h.Routes {
				meant := route.Free || route.Route.Public != ""
				if !meant && !slices.Contains(opened, route.Ref()) && len(lost(h, route, []*generated.Object{check}, former)) > 0 {
					opened = append(opened, route.Ref())
				}
			}
		}
	}
	return opened
}

// lost returns the requests of a route on a host that some earlier checks send to Authorino, and that no lock will cover.
func lost(h *auth.Host, route *auth.Route, checks, former []*generated.Object) (requests []spec.Requests) {
	for rule := range route.Route.RuleNames {
		_, covered := h.Locked(route, rule)
		requests = append(requests, spec.Subtract(FormerlySent(h, route, rule, checks, former), covered)...)
	}
	return requests
}

// FormerlySent returns the requests of a route's rule on a host that some earlier checks send to Authorino.
func FormerlySent(h *auth.Host, route *auth.Route, rule int, checks, former []*generated.Object) []spec.Requests {
	name := generated.ExemptRule{Host: h.Name, Name: routing.RuleName(route.Route, rule)}
	if slices.ContainsFunc(former, func(o *generated.Object) bool { return slices.Contains(o.Former.Exempt, name) }) {
		return nil
	}
	var sent []spec.Requests
	for _, check := range checks {
		sent = append(sent, check.Former.Selected(h.Name, route.Ports)...)
	}
	return spec.Intersections(route.Matched(rule), sent)
}

// formerStays reports whether an earlier release's check, DENY policy or filter is still needed.
func (p *Plan) formerStays(g *gateway, o *generated.Object) bool {
	if g.Gateway != nil && (g.filtersMissing || p.stored.Objects[g.Base.ID] == nil) || p.held[o.Owner] != nil {
		return true
	}
	isCheck := func(other *generated.Object) bool { return other.Kind == generated.Check && !other.Former.Denies }
	if isCheck(o) {
		return p.checkStays(g, o, p.cluster.Policies[o.Owner])
	}
	// A check that is held needs the earlier filter, which refuses the odd Host headers that would slip past it.
	return slices.ContainsFunc(g.former, func(other *generated.Object) bool {
		return isCheck(other) && (p.held[other.Owner] == nil || o.Kind == generated.Filter)
	})
}
