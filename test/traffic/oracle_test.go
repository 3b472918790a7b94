//go:build traffic

package traffic

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/test/internal/stack"
)

// The oracle is the one rule: a request is judged by the policy of the route that serves it, else by its Gateway's policy.
// With neither it is open, unless it shares its host with a protected route whose policy names it.
// Which route serves a request is never worked out here. The answer says it.

// servedBy returns the route that gave an answer, or nil.
func (w *world) servedBy(answer stack.Answer) *route {
	for _, r := range w.routes {
		if answer.Backend == r.id() || strings.Contains(answer.Location, "//"+r.redirectHost()) {
			return r
		}
	}
	return nil
}

// mayOverride reports whether a Gateway's policy lets a namespace bring a scheme of its own.
func (g *gateway) mayOverride(namespace string, anonymous bool) bool {
	if g.policy == nil {
		return true
	}
	from := g.policy.overrides
	return (from == "All" || from == "Same" && namespace == g.namespace) && (!anonymous || !g.policy.refusesAnonymous)
}

func (g *gateway) isFree(r *route) bool {
	return (r.redirects || r.public || r.solver) && r.policy == nil && (r.namespace == g.namespace || g.mayOverride(r.namespace, true))
}

// judgeOf returns the policy that judges a route, or nil.
func (g *gateway) judgeOf(r *route) *policy {
	switch {
	case r.policy != nil && g.mayOverride(r.namespace, r.policy.anonymous):
		return r.policy
	case g.isFree(r):
		return nil
	}
	return g.policy
}

// names reports whether a policy asks for a request to be checked, if its target serves that.
func (p *policy) names(r stack.Request) bool {
	return p != nil && (p.rules == nil || slices.ContainsFunc(p.rules, func(each rule) bool { return each.names(r) }))
}

func (u rule) names(r stack.Request) bool {
	path, _, _ := strings.Cut(r.Target, "?")
	hasPath := func(pattern string) bool {
		expression := strings.NewReplacer(`\{\*\}`, "[^/]+", `\*`, ".*").Replace(regexp.QuoteMeta(pattern))
		return regexp.MustCompile("^" + expression + "$").MatchString(path)
	}
	return (u.hosts == nil || slices.ContainsFunc(u.hosts, func(host string) bool { return covers(host, routedHost(r)) })) &&
		(u.ports == nil || slices.Contains(u.ports, r.Port)) &&
		(u.methods == nil || slices.Contains(u.methods, r.Method)) && !slices.Contains(u.notMethods, r.Method) &&
		(u.paths == nil || slices.ContainsFunc(u.paths, hasPath)) && !slices.ContainsFunc(u.notPaths, hasPath)
}

// policyNames is names for the policy of a route that may not serve the request. With no rules it names what its route matches.
func (r *route) policyNames(request stack.Request) bool {
	if r.policy.rules != nil {
		return r.policy.names(request)
	}
	path, _, _ := strings.Cut(request.Target, "?")
	return slices.ContainsFunc(r.rules, func(m match) bool {
		hasPath := path == m.path || !m.exact && strings.HasPrefix(path, strings.TrimSuffix(m.path, "/")+"/")
		return hasPath && (m.method == "" || m.method == request.Method)
	})
}

// hostsFor returns those of a route's hosts that cover a request's.
func (r *route) hostsFor(p probe) []string {
	return slices.DeleteFunc(r.hosts(p.gateway), func(host string) bool { return !covers(host, routedHost(p.Request)) })
}

// neighbours returns the other routes whose own policy names a request, and that have a host for which shares holds.
// A policy that may not override its Gateway's still has its requests checked, by the judge.
func (w *world) neighbours(served *route, p probe, shares func(host string) bool) []*route {
	return slices.DeleteFunc(slices.Clone(w.routes), func(r *route) bool {
		return r == served || r.policy == nil || !r.policyNames(p.Request) || !slices.ContainsFunc(r.hostsFor(p), shares)
	})
}

// allows reports whether a request, with its key, may reach a route.
func (w *world) allows(served *route, p probe) bool {
	g, judge := p.gateway, p.gateway.judgeOf(served)
	switch {
	case g.isFree(served):
		return true
	case judge == nil:
		// Whichever of the route's hosts has served the request, a policy there must not have named it.
		return p.Key != "" || slices.ContainsFunc(served.hostsFor(p), func(own string) bool {
			sharing := w.neighbours(served, p, func(host string) bool { return host == own })
			return !slices.ContainsFunc(sharing, func(r *route) bool { return !r.policy.anonymous })
		})
	case judge.anonymous:
		return judge.names(p.Request) || !g.policy.names(p.Request)
	}
	return p.Key == judge.name || !served.policy.names(p.Request) && !g.policy.names(p.Request)
}

// owes reports whether a plain request, with its key, must reach the route that serves it where there is no policy.
func (w *world) owes(served *route, p probe) bool {
	g, judge := p.gateway, p.gateway.judgeOf(served)
	// A route's wildcard leaves out the hosts of other routes beneath it.
	hosts := served.hostsFor(p)
	sharing := w.neighbours(served, p, func(host string) bool {
		return slices.ContainsFunc(hosts, func(own string) bool { return covers(own, host) })
	})
	switch {
	case g.isFree(served):
		return true
	case judge == nil:
		return len(sharing) == 0
	case judge.anonymous:
		return w.allows(served, p)
	}
	return p.Key == judge.name || w.allows(served, p) && len(sharing) == 0
}
