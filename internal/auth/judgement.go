package auth

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Judgement says of the requests that one route may serve for a host who is meant to judge them, and who
// may. Where the two differ, the requests are to be denied.
type Judgement struct {
	routing.Serving
	// Meant is the route's own claim, else the Gateway's, and nil if neither covers the host.
	Meant *Claim
	// Covering are all the claims of the route and of the Gateway that cover the host. Meant judges
	// whatever any of them sends to Authorino.
	Covering []*Claim
	// Reach is the stored AuthConfigs that Authorino may find by the host. A route key only changes
	// the text that it looks up.
	Reach []generated.Lookup
}

// Judge is the one place that decides whose requests are whose.
func (r *Resolver) Judge(s routing.Serving) Judgement {
	j := Judgement{Serving: s, Reach: r.Lookups(s.Host)}
	covers := func(c *Claim) bool { return c.Hosts().Covers(s.Host) }
	ofRoute, ofGateway := lists.Where(r.claimsOn(s.Gateway, s.Route.String()), covers), lists.Where(r.gatewayClaims(s.Gateway), covers)
	j.Covering = slices.Concat(ofRoute, ofGateway)
	switch own, fallback := mostSpecific(ofRoute, s.Host), mostSpecific(ofGateway, s.Host); {
	case own == nil || fallback == nil:
		j.Meant = cmp.Or(own, fallback)
	case r.forbidsOverride(s.Gateway, s.Route.Namespace, s.Host) != nil:
		j.Meant = fallback
	case !r.Options.GatewayFilter && fallback.StandsIn(s.Gateway) && fallback.moreSpecific(own, s.Host):
		j.Meant = fallback // without a route key, Authorino finds it first
	default:
		j.Meant = own
	}
	return j
}

// Split returns a serving, and then its parts for the narrower hosts that its policies name. Each part has
// one claim that is meant to judge it.
func (r *Resolver) Split(s routing.Serving) []routing.Serving {
	parts := []routing.Serving{s}
	if !index.IsWildcard(s.Host) {
		return parts
	}
	var hosts index.Hosts
	for _, c := range append(r.claimsOn(s.Gateway, s.Route.String()), r.gatewayClaims(s.Gateway)...) {
		hosts = index.HostsOf(hosts, lists.Where(c.Hosts(), func(host string) bool { return host != s.Host && index.HostCovers(s.Host, host) }))
	}
	return append(parts, lists.Map(hosts, s.Narrowed)...)
}

// Unprotected says why our objects are not known to take effect on a Gateway, or is empty.
func (r *Resolver) Unprotected(g *routing.Gateway) string {
	if !r.Options.Counts(g.NamespacedName()) {
		return "the Gateway is not among --auth-gateways"
	}
	return ""
}

// Lookups is Stored.Reach, remembered.
func (r *Resolver) Lookups(header string) []generated.Lookup {
	found, known := r.reaches[header]
	if !known {
		found = r.Reach(header)
		r.reaches[header] = found
	}
	return found
}

// mostSpecific chooses among the claims of one target. Of equals it takes the one that has the host, else the first.
func mostSpecific(claims []*Claim, host string) (best *Claim) {
	has := func(c *Claim) bool { return c.Policy.Status.Hosts.Has(c.Hosts().Narrowest(host)) }
	for _, c := range claims {
		if best == nil || c.moreSpecific(best, host) || !best.moreSpecific(c, host) && has(c) && !has(best) {
			best = c
		}
	}
	return best
}

func (c *Claim) moreSpecific(other *Claim, host string) bool {
	own, others := c.Hosts().Narrowest(host), other.Hosts().Narrowest(host)
	return own != others && index.HostCovers(others, own)
}

// StandsIn reports whether the claim is that of a Gateway's policy, which may judge a request of that
// Gateway where Authorino's lookup does not find the route's own. nil stands in for nobody.
func (c *Claim) StandsIn(g *routing.Gateway) bool {
	return c != nil && c.OnGateway() && c.RulesOn(g) != nil
}

// IsRight reports whether a claim's scheme may judge the requests.
func (j Judgement) IsRight(c *Claim) bool { return c.SameTarget(j.Meant) || c.StandsIn(j.Gateway) }

// covered returns what the covering claims send to Authorino.
func (j Judgement) covered() (all []spec.Requests) {
	for _, c := range j.Covering {
		for _, rule := range c.RulesOn(j.Gateway) {
			if slices.ContainsFunc(rule.Hosts, func(host string) bool { return index.HostsOverlap(host, j.Host) }) {
				all = append(all, spec.OfRule(rule))
			}
		}
	}
	return all
}

// Protected reports whether the route matches some request that a policy covers.
func (j Judgement) Protected() bool {
	covered := j.covered()
	return slices.ContainsFunc(j.Route.Matches, func(m index.RouteMatch) bool { return slices.ContainsFunc(covered, spec.OfMatch(m).Overlaps) })
}

// maxMatches bounds those of a virtual host whose order is worked out.
const maxMatches = 512

// Parts returns at least the covered requests that the route likely gets by some of its matches, and as
// few others as Istio can express. It gives up, with complete false, once it has more than most.
func (j Judgement) Parts(matches []index.RouteMatch, most int) (parts []generated.Part, complete bool) {
	if j.VirtualHost.Matches > maxMatches {
		return nil, false
	}
	covered := j.covered()
	for _, m := range matches {
		taken := TakenFrom(j.Serving, m, matches)
		for _, sent := range covered {
			both, some := sent.Intersect(spec.OfMatch(m))
			if !some {
				continue
			}
			left, complete := both.Minus(taken, most-len(parts))
			if !complete || len(parts)+len(left) > most {
				return nil, false
			}
			for _, requests := range left {
				parts = append(parts, generated.Part{Requests: requests, Conditions: m.Conditions})
			}
		}
	}
	return parts, true
}

// HasExceptions reports whether other routes are expected to take some of the requests that the route matches.
func (j Judgement) HasExceptions() bool {
	isTaken := func(m index.RouteMatch) bool { return len(TakenFrom(j.Serving, m, j.Route.Matches)) > 0 }
	return len(j.Beneath()) > 0 || slices.ContainsFunc(j.Route.Matches, isTaken)
}

// TakenFrom returns the requests of a route's match that the other rules of its virtual host are sure to get
// first. The rules of own do not count as others.
func TakenFrom(s routing.Serving, m index.RouteMatch, own []index.RouteMatch) []spec.Requests {
	if s.VirtualHost.Matches > maxMatches {
		return nil
	}
	var before []index.RouteMatch
	requests, match := spec.OfMatch(m), routing.Match{RouteMatch: m, Route: s.Route}
	for _, other := range s.VirtualHost.AllMatches() {
		isOwn := other.Route.Same(s.Route) && slices.ContainsFunc(own, func(m index.RouteMatch) bool { return m.Rule == other.Rule })
		// An exception must not be wider than the match that it stands for.
		if !isOwn && spec.IsExact(other.RouteMatch) && other.SurelyBefore(match) && spec.OfMatch(other.RouteMatch).Overlaps(requests) {
			before = append(before, other.RouteMatch)
		}
	}
	return spec.ByMethod(before)
}

// claimsOn returns the claims of a target that have rules on a Gateway. Those that judge come first, and then the oldest.
func (r *Resolver) claimsOn(g *routing.Gateway, target string) []*Claim {
	var first, rest []*Claim
	for _, p := range oldestFirst(r.Policies.Find(target)) {
		switch c := r.Claim(p); {
		case c.Target.Name != target || c.RulesOn(g) == nil:
		case len(p.Status.Hosts) > 0:
			first = append(first, c)
		default:
			rest = append(rest, c)
		}
	}
	return append(first, rest...)
}

func (r *Resolver) gatewayClaims(g *routing.Gateway) []*Claim {
	claims, known := r.defaults[g]
	if !known {
		claims = r.claimsOn(g, gatewayKey(g.Namespace, g.Name))
		r.defaults[g] = claims
	}
	return claims
}

// forbidsOverride returns the Gateway's policy that the routes of a namespace may not override on a host, or nil.
func (r *Resolver) forbidsOverride(g *routing.Gateway, namespace, host string) *Claim {
	for _, c := range r.gatewayClaims(g) {
		// By host alone, a wildcard takes nothing from a policy for a host under it. By route it would.
		reached := c.Hosts().Covers(host) || r.Options.GatewayFilter && c.Hosts().Overlaps(host)
		if reached && !r.Selects(overriders(c.Policy), namespace) {
			return c
		}
	}
	return nil
}

// overriders selects the namespaces whose route policies may override a Gateway's. In doubt none may.
func overriders(p *index.AuthPolicy) labels.Selector {
	overrides := cmp.Or(p.Spec.Overrides, &index.Overrides{})
	switch overrides.From {
	case "", "All":
		return labels.Everything()
	case "Same":
		return labels.SelectorFromValidatedSet(labels.Set{corev1.LabelMetadataName: p.Namespace})
	case "Selector":
		if selector, err := metav1.LabelSelectorAsSelector(overrides.Selector); err == nil {
			return selector
		}
	}
	return labels.Nothing()
}

// Own returns the judgements of the requests that a claim answers for by one of its hosts, on one Gateway.
func (r *Resolver) Own(c *Claim, g *routing.Gateway, host string) (own []Judgement) {
	servings := g.MayServe(host)
	if !c.OnGateway() {
		servings = slices.Values(g.ServingsOf(c.Target.Route, host))
	}
	for s := range servings {
		if !s.Likely || c.Hosts().Narrowest(s.Host) != host {
			continue
		}
		j := r.Judge(s)
		meant := c.SameTarget(j.Meant) && !j.Meant.moreSpecific(c, s.Host)
		// A request that lacks its route key comes to the holder of the most specific host.
		standsIn := c.OnGateway() && j.Meant != nil && c.moreSpecific(j.Meant, s.Host) && r.Holder(host) == c
		if (meant || standsIn) && j.Protected() {
			own = append(own, j)
		}
	}
	return own
}
