package auth

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Scope is one policy on one Gateway.
type Scope struct {
	Policy  *Policy
	Gateway *Gateway
	// Route is nil for a Gateway's policy.
	Route *Route
	// Hosts are the target's, or the rules' if each has some. Ports are those that the target is served on.
	Hosts index.Hosts
	Ports []int32
	// Check is nil if the policy sends nothing to Authorino here. Checked has its rules.
	Check   *generated.Wanted
	Checked []generated.Rule
	// Filters are those that have the policy's lookup key or stamp, or that its route depends on.
	Filters []*generated.Wanted

	// served are the target's hosts, and everyHost says that the policy is meant for whichever those are.
	served    index.Hosts
	everyHost bool
	// anyHost says that its check names no host.
	anyHost bool
	// named are the requests that the policy names. A rule without hosts is for the target's.
	named []generated.Rule
}

func newScope(p *Policy, g *Gateway, route *Route) *Scope {
	s := &Scope{Policy: p, Gateway: g, Route: route, everyHost: len(p.rules) == 0}
	matched := []spec.Requests{{}}
	if route == nil {
		s.served, s.Ports = g.listenerHosts, g.ports
		g.floors = append(g.floors, s)
	} else {
		s.served, s.Ports, matched = route.Hosts, route.Ports, spec.ByMethod(route.Route.Matches)
		route.scopes = append(route.scopes, s)
	}
	if len(p.rules) == 0 {
		s.named = lists.Map(matched, func(r spec.Requests) generated.Rule { return generated.Rule{Requests: r, Index: -1} })
	}
	for i, rule := range p.rules {
		s.addRule(i, rule)
	}
	if s.everyHost {
		s.Hosts = s.served
	} else {
		s.Hosts = index.HostsOf(s.Hosts)
	}
	// Teams write the ListenerSets, and none may make a Gateway's policy too large. Its AuthConfig and its status then do
	// without their hosts, and its check is for any host: every request there is that policy's.
	const mostHostBytes = 64 << 10
	s.anyHost = route == nil && s.everyHost && len(s.named)*generated.CheckSize([]generated.Rule{{Hosts: s.served}}) > mostHostBytes
	if s.anyHost {
		s.Hosts, _ = routing.Listening(g.Gateway.Gateway)
	}
	g.Scopes = append(g.Scopes, s)
	return s
}

// addRule leaves out what the target is not served on, so that no policy reaches another route's hosts.
func (s *Scope) addRule(position int, rule index.Rule) {
	r := generated.Rule{Hosts: s.narrow(rule.Hosts), Requests: spec.OfRule(rule), Index: position}
	isNamed := func(port int32) bool { return slices.Contains(rule.Ports, port) }
	if len(rule.Hosts) > 0 && r.Hosts == nil || len(rule.Ports) > 0 && !slices.ContainsFunc(s.Ports, isNamed) {
		return
	}
	if len(rule.Ports) > 0 {
		// Another team's ListenerSet must not add to these: its port may be the one that Envoy binds for a named one.
		_, others := routing.Listening(s.Gateway.Gateway.Gateway)
		if s.Route != nil {
			others = append(others, s.Ports...)
		}
		r.NotPorts = s.Gateway.notPorts(others, rule.Ports)
	}
	s.Hosts, s.everyHost = append(s.Hosts, r.Hosts...), s.everyHost || len(rule.Hosts) == 0
	s.named = append(s.named, r)
	for _, r.Requests = range r.OddPaths() {
		s.named = append(s.named, r)
	}
}

func (s *Scope) narrow(named []string) (hosts index.Hosts) {
	for _, host := range named {
		switch {
		case s.served.Covers(host), s.Route == nil && s.served.Overlaps(host):
			hosts = append(hosts, host)
		case index.IsWildcard(host):
			hosts = append(hosts, lists.Where(s.served, func(own string) bool { return index.HostCovers(host, own) })...)
		}
	}
	return lists.Set(hosts)
}

// covers returns what the policy's lock covers. Without rules that is all, also what its route matches tomorrow.
func (s *Scope) covers() []generated.Rule {
	if len(s.Policy.rules) == 0 {
		return generated.Everything()
	}
	return s.named
}

// listChecked gives each named rule its hosts.
func (s *Scope) listChecked() {
	all, streams := s.served, s.Gateway.streamPorts(s.Route != nil)
	if s.anyHost {
		all = index.Hosts{index.AnyHost}
	}
	forAll := s.hostRules(all)
	for _, rule := range s.named {
		parts := forAll
		if rule.Hosts != nil {
			parts = s.hostRules(rule.Hosts)
		}
		if streams != nil {
			rule.NotPorts = lists.Set(slices.Concat(rule.NotPorts, streams))
		}
		for _, part := range parts {
			rule.Hosts, rule.NotHosts = part.Hosts, part.NotHosts
			s.Checked = append(s.Checked, rule)
		}
	}
}

// hostRules returns rules for some hosts. A route's policy leaves out the names that other routes have beneath its
// wildcard, which are not its to judge. If one reaches its route all the same, the route sends it.
func (s *Scope) hostRules(hosts index.Hosts) (rules []generated.Rule) {
	var plain index.Hosts
	for _, host := range hosts {
		switch others := s.othersBeneath(host); {
		case others.Covers(host):
		case others != nil:
			rules = append(rules, generated.Rule{Hosts: index.Hosts{host}, NotHosts: others})
		default:
			plain = append(plain, host)
		}
	}
	if plain != nil {
		rules = append(rules, generated.Rule{Hosts: plain})
	}
	return rules
}

// othersBeneath returns the other routes' hosts that take some of the names of a host from the route.
func (s *Scope) othersBeneath(host string) index.Hosts {
	if s.Route == nil {
		return nil
	}
	return lists.Where(s.Gateway.Hosts[s.served.Narrowest(host)].Beneath, func(other string) bool {
		return index.HostsOverlap(host, other) && !s.served.Has(other)
	})
}
