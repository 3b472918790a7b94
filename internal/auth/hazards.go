package auth

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Hazard is something in a route or a ListenerSet that can keep other teams' policies from taking effect.
type Hazard struct {
	Object routing.Ref
	// Message names the field, the cause and the way out.
	Message string
	// subject is the same for the same fault, wherever it has moved to in the object.
	subject string
}

// defaultRuleName matches what Istio calls a rule that has no name: namespace, route and position.
var defaultRuleName = regexp.MustCompile(`^[^.]+\..+\.[0-9]+$`)

const badExpression = "a regular expression"

// hazardsIn returns those that a route has wherever it is attached.
func hazardsIn(route *index.Route) (hazards []Hazard) {
	ref := routing.RefOf(route)
	if why := route.BadExpression; why != "" {
		hazards = append(hazards, Hazard{ref, why + ", so Envoy would take no further change to any route on that port; " +
			"write it in the syntax of RE2, or use another type of match", badExpression})
	}
	for i, name := range route.RuleNames {
		if defaultRuleName.MatchString(name) {
			hazards = append(hazards, Hazard{ref, fmt.Sprintf("spec.rules[%d].name: %q has the form that Istio gives to rules with no name, "+
				"so it could take another route's policy; choose a name that does not end in a dot and a number", i, name), name})
		}
	}
	return hazards
}

// mayReachIstio reports whether a route names anything but Gateways that are known to be none of our business. A parent
// that admits it later, or a ListenerSet that moves, must not bring a hazard with it.
func (c *Cluster) mayReachIstio(route *index.Route) bool {
	return len(route.ListenerSets) > 0 || slices.ContainsFunc(route.Parents, func(parent index.Parent) bool {
		g := c.Objects.Parents[routing.RefTo(index.GatewayKind, parent.Gateway)]
		return c.Options.Counts(parent.Gateway) && (g == nil || c.runsIstio(g.Class))
	})
}

// findFreezers finds what makes Envoy refuse all changes on a port, and tells the policies there.
func (g *Gateway) findFreezers() {
	if !g.cluster.runsIstio(g.Class) || !g.cluster.Options.Counts(g.NamespacedName()) {
		return
	}
	frozen := map[int32]Hazard{}
	add := func(h Hazard, freezes ...int32) {
		g.Hazards = append(g.Hazards, h)
		for _, port := range freezes {
			if _, known := frozen[port]; !known {
				frozen[port] = h
			}
		}
	}
	for _, route := range g.Routes {
		for _, h := range hazardsIn(route.Route) {
			if h.subject == badExpression {
				add(h, route.Ports...)
			} else {
				add(h)
			}
		}
	}
	g.findRepeats(add)
	for _, s := range g.Scopes {
		if i := slices.IndexFunc(s.Ports, func(port int32) bool { return frozen[port].Message != "" }); i >= 0 {
			h := frozen[s.Ports[i]]
			s.Policy.doubt(spec.Problemf(index.ReasonGatewayFrozen, "Envoy may be refusing every change on port %d of Gateway %s, because of %s: %s",
				s.Ports[i], g.ID(), h.Object, h.Message))
		}
	}
}

// findRepeats finds the listeners with the port and the host of an earlier one. Istio before 1.31 merges the two, which
// lets in the second one's routes, and with TLS makes Envoy refuse the port.
func (g *Gateway) findRepeats(add func(h Hazard, freezes ...int32)) {
	type address struct {
		port int32
		host string
	}
	firsts := map[address]*index.Gateway{}
	for _, parent := range g.Parents() {
		for i, l := range slices.Concat(parent.Listeners, parent.TLSListeners) {
			at, withTLS := address{l.Port, l.Host}, l.HTTPS || i >= len(parent.Listeners)
			first := firsts[at]
			if first == nil {
				firsts[at] = parent
			}
			if first == nil || first == parent || first.Namespace == parent.Namespace && !withTLS {
				continue
			}
			h := Hazard{routing.RefOf(parent), fmt.Sprintf("spec.listeners: %q repeats the port %d and the "+
				"host %q of a listener of %s %s, for which Envoy may refuse the whole port; use another host, or attach routes to that listener",
				l.Name, l.Port, l.Host, first.Kind(), first.ID()), fmt.Sprint(at)}
			if withTLS {
				add(h, l.Port)
			} else {
				add(h)
			}
		}
	}
}

// findClashes finds the names that the rules of routes with different judgements share on a host.
func (group *RouteGroup) findClashes() {
	if group.common != nil && !slices.ContainsFunc(group.Routes, func(route *Route) bool { return route.Free }) {
		return
	}
	firsts := map[string]*Route{}
	for _, route := range group.Routes {
		for rule := range route.Route.RuleNames {
			name := routing.RuleName(route.Route, rule)
			if first := firsts[name]; first == nil {
				firsts[name] = route
			} else if group.Judgement(first) != group.Judgement(route) {
				if !group.clashing[name] {
					group.clash(name, first, route)
				}
				group.clash(name, route, first)
			}
		}
	}
}

func (group *RouteGroup) clash(name string, route, other *Route) {
	if group.clashing == nil {
		group.clashing = map[string]bool{}
	}
	group.clashing[name] = true
	cause := fmt.Sprintf("%s has a rule named %q on host %q too, under another policy or none, and Envoy cannot tell the two apart; "+
		"rename one of them", other.Route, name, group.hosts[0])
	if i := slices.Index(route.Route.RuleNames, name); i >= 0 {
		group.gateway.Hazards = append(group.gateway.Hazards, Hazard{route.Ref(), fmt.Sprintf("spec.rules[%d].name: %s", i, cause), "the rule " + name})
	}
	if judge := group.Judgement(route).Judge; judge != nil {
		judge.doubt(spec.Problemf(index.ReasonFilterNotReady, "the requests of a rule of %s may be denied: %s", route.Route, cause))
	}
}

// newHazard returns the first of an object's hazards that it does not have in an earlier Cluster, or "".
func (c *Cluster) newHazard(object routing.Ref, before *Cluster) string {
	known := map[string]bool{}
	for _, h := range before.hazardsOf(object) {
		known[h.subject] = true
	}
	for _, h := range c.hazardsOf(object) {
		if !known[h.subject] {
			return h.Message
		}
	}
	return ""
}

// hazardsOf has subjects that tell the Gateways apart.
func (c *Cluster) hazardsOf(object routing.Ref) (hazards []Hazard) {
	if route := c.Objects.Routes[object]; route != nil && c.mayReachIstio(route) {
		hazards = hazardsIn(route)
	}
	for _, g := range c.Gateways {
		for _, h := range g.Hazards {
			if h.Object == object {
				hazards = append(hazards, Hazard{object, h.Message, g.ID() + " " + h.subject})
			}
		}
	}
	return hazards
}
