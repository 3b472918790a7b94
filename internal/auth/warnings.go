package auth

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// warnings describes where a policy covers less, or more, than it seems to, and whom it affects.
func (c *Cluster) warnings(p *Policy, before *Cluster) []string {
	warnings := []string{c.warnOfIgnoredGateways(p), c.warnOfOtherParents(p), c.warnOfLosers(p, before)}
	if p.Caveat != nil {
		warnings = append(warnings, p.Caveat.Message)
	}
	var matched []spec.Requests
	if route := c.Objects.Routes[p.Target]; route != nil {
		matched = spec.ByMethod(route.Matches)
	} else if c.Objects.Parents[p.Target] != nil {
		matched = []spec.Requests{{}}
	}
	secondProvider := func(s *Scope) string { return s.Gateway.SecondProvider() }
	for _, warn := range []func(*Scope) string{secondProvider, warnOfCutOff, warnOfPreflights, warnOfVoidExceptions} {
		warnings = append(warnings, cmp.Or(lists.Map(p.Scopes, warn)...))
	}
	warnings = lists.Where(warnings, func(text string) bool { return text != "" })
	return slices.Concat(warnings, spec.SchemeWarnings(p.Spec.AuthScheme), spec.PathWarnings(p.Spec.Rules, matched))
}

func (c *Cluster) warnOfIgnoredGateways(p *Policy) string {
	ignored := c.ignoredGateways(p.Target)
	if len(ignored) == 0 || len(p.Scopes) == 0 {
		return ""
	}
	return fmt.Sprintf("Gateway %s is not among hostwarden's --auth-gateways, so %s is not protected there", lists.Brief(ignored), p.Target)
}

func (c *Cluster) warnOfOtherParents(p *Policy) string {
	route := c.Objects.Routes[p.Target]
	if route == nil || len(route.OtherParents) == 0 {
		return ""
	}
	return fmt.Sprintf("requests that reach %s through %s are not checked: only Gateways and their ListenerSets are followed",
		route, lists.Brief(route.OtherParents))
}

// warnOfLosers names the policies that a Gateway's policy is about to judge in place of.
func (c *Cluster) warnOfLosers(p *Policy, before *Cluster) string {
	if !p.OnGateway() {
		return ""
	}
	losers := lists.Where(c.Sorted, func(other *Policy) bool {
		was := before.Policies[other.NamespacedName()]
		return other.Rival == p && was != nil && was.Rival == nil
	})
	if len(losers) == 0 {
		return ""
	}
	return "these policies will lose hosts to this one: " + lists.Brief(lists.Map(losers, (*Policy).ID))
}

func warnOfCutOff(s *Scope) string {
	for _, parent := range s.Gateway.Parents() {
		for _, port := range parent.StreamPorts {
			if slices.ContainsFunc(s.Checked, func(rule generated.Rule) bool { return !slices.Contains(rule.NotPorts, port) }) {
				return fmt.Sprintf("Authorino will deny every connection to the TCP or TLS listener on port %d of %s %s; "+
					"give it a port of its own among the Gateway's own listeners, or another Gateway", port, parent.Kind(), parent.ID())
			}
		}
	}
	return ""
}

func warnOfPreflights(s *Scope) string {
	routes := []*Route{s.Route}
	if s.Route == nil {
		routes = s.Gateway.Routes
	}
	preflights := spec.Requests{Methods: []string{"OPTIONS"}}
	if s.Policy.lenient() || !slices.ContainsFunc(s.covers(), func(rule generated.Rule) bool { return rule.Overlaps(preflights) }) {
		return ""
	}
	for _, route := range routes {
		if route.Route.CORS {
			return fmt.Sprintf("%s has a CORS filter, and browsers send its preflights without credentials, so they will be refused; "+
				"add notMethods: [OPTIONS] to the rules of each policy that covers the route", route.Route)
		}
	}
	return ""
}

// warnOfVoidExceptions is for a route's policy whose exceptions the Gateway's sends to Authorino all the same.
func warnOfVoidExceptions(s *Scope) string {
	if s.Route == nil || s.Gateway.floorsOver(s.Route) == nil || s.Policy.lenient() {
		return ""
	}
	sent := lists.Map(coveredBy(s.Gateway.floors), func(rule generated.Rule) spec.Requests { return rule.Requests })
	for _, rule := range s.Policy.rules {
		all := spec.OfRule(index.Rule{Methods: rule.Methods, Paths: rule.Paths})
		if len(spec.Intersections(spec.Subtract([]spec.Requests{all}, []spec.Requests{spec.OfRule(rule)}), sent)) > 0 {
			return fmt.Sprintf("spec.rules: notPaths and notMethods open nothing where AuthPolicy %s sends the request to Authorino, and this "+
				"scheme then judges it; give a public path a route of its own, or have that policy leave it out too", s.Gateway.floors[0].Policy.ID())
		}
	}
	return ""
}
