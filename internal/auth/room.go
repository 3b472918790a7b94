package auth

import (
	"fmt"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const (
	// RoomBytes bounds what one namespace may ask to be generated, so that its load costs no other.
	RoomBytes = 2 << 20
	// ServedBytes is how much is generated all the same. Without that margin, two writes at once, or another team's
	// route on one of its hosts, would have a full namespace's routes denied.
	ServedBytes = 2 * RoomBytes
	// maxObjectBytes keeps each generated object storable.
	maxObjectBytes = 1 << 20
)

// take charges a namespace, and reports whether it had room. What does not fit counts too, so all that comes later is
// left out as well, and Used says how much has to go.
func (c *Cluster) take(namespace string, bytes int) bool {
	c.Used[namespace] += bytes
	return c.Used[namespace] <= ServedBytes
}

// Overdrawn says that a namespace asks for more than its room, or is empty.
func (c *Cluster) Overdrawn(namespace string) string {
	if c.Used[namespace] <= RoomBytes {
		return ""
	}
	return fmt.Sprintf("the objects that hostwarden generates for namespace %s come to %d KiB, and it has room for %d; "+
		"use fewer policies, hosts or rules there, or another namespace", namespace, c.Used[namespace]>>10, RoomBytes>>10)
}

// charge gives a policy its checks if there is room for all that it needs, and else has its routes denied. A denial
// is one small patch for a host, and needs no room.
func (c *Cluster) charge(p *Policy) {
	total, fits := 0, true
	for _, s := range p.Scopes {
		if c.Used[p.Namespace] <= ServedBytes {
			s.listChecked()
		}
		check := generated.CheckSize(s.Checked)
		patches, largest := s.patchBytes()
		total, fits = total+check+patches, fits && max(check, largest) <= maxObjectBytes && len(s.Checked) <= generated.MaxCheckRules
	}
	switch {
	case !fits:
		p.refuse(spec.Problemf(index.ReasonTooLarge, "spec.rules: with the hosts and rules of %s, a generated object would have more than "+
			"%d KiB or %d rules; use fewer rules, give each only the hosts that it needs, or split the target",
			p.Target, maxObjectBytes>>10, generated.MaxCheckRules))
		c.take(p.Namespace, p.Config.Size()+p.least)
	case !c.take(p.Namespace, p.Config.Size()+max(total, p.least)):
		p.refuse(spec.Problemf(index.ReasonTooLarge, "spec: with the older policies of namespace %s, the generated objects would come to more "+
			"than %d KiB; use fewer policies, hosts or rules there, or another namespace", p.Namespace, RoomBytes>>10))
	default:
		for _, s := range p.Scopes {
			if len(s.Checked) > 0 {
				s.Check = generated.NewCheck(p.NamespacedName(), s.Gateway.NamespacedName(), c.Options.Provider, s.Checked)
			}
		}
		return
	}
	p.noRoom, p.Denies, c.roomless = true, true, append(c.roomless, p)
	for _, s := range p.Scopes {
		s.Checked = nil
		s.deny()
	}
}

func ruleBytes(written []index.Rule) int {
	rules := lists.Map(written, func(rule index.Rule) generated.Rule {
		return generated.Rule{Hosts: rule.Hosts, Requests: spec.OfRule(rule)}
	})
	return generated.CheckSize(rules) + generated.Lock{Covers: rules}.Size()
}

// dropUnpaidRules spares the memory for the rules of the policies that charge is sure to refuse.
func (c *Cluster) dropUnpaidRules() {
	asked := map[string]int{}
	for _, p := range c.Sorted {
		if asked[p.Namespace] += p.least; asked[p.Namespace] > ServedBytes {
			p.rules, p.Denies = nil, true
		}
	}
}

// patchBytes returns what the filters for the scope's target take, and the largest of them.
func (s *Scope) patchBytes() (total, largest int) {
	if s.Route == nil {
		return s.Gateway.byFloor.Setting.Size, s.Gateway.byFloor.Setting.Size
	}
	if s.Route.scopes[0] != s {
		return 0, 0
	}
	s.Route.charged = true
	return s.Gateway.patchBytes(s.Route)
}

func (g *Gateway) patchBytes(route *Route) (total, largest int) {
	// On a shared host, the host's own lock may have the route's checks too.
	inHostLock := 0
	for _, s := range route.scopes {
		inHostLock += generated.Lock{Covers: s.named}.Size()
	}
	for _, group := range route.groups {
		size := 0
		switch j := group.Judgement(route); {
		case j.Setting == nil:
		case j != group.common:
			size, total = generated.FilterSize(len(route.Route.RuleNames), j.Setting), total+len(group.hosts)*inHostLock
		case j != g.byFloor:
			size = generated.FilterSize(1, j.Setting)
		}
		total, largest = total+len(group.hosts)*size, max(largest, size)
	}
	return total, largest
}

// deny has the judgements of the scope's target deny every request.
func (s *Scope) deny() {
	switch g, route := s.Gateway, s.Route; {
	case route == nil && g.floors[0] == s:
		g.byFloor.Setting = g.denial()
	case route != nil && route.scopes[0] == s:
		route.own.Setting, route.noRoom = g.denial(), true
	}
}

// hasRoom reports whether a route may have patches of its own. One with no policy is charged when it first needs any.
func (g *Gateway) hasRoom(route *Route) bool {
	if !route.charged {
		total, largest := g.patchBytes(route)
		route.charged, route.noRoom = true, !g.cluster.take(route.Route.Namespace, total) || largest > maxObjectBytes
	}
	return !route.noRoom
}
