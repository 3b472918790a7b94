package auth

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Keying is what the gateway filter is to do for one route on one virtual host.
type Keying struct {
	Judgement
	// Owner is the claim whose route key the patches give. With nil they turn the check off.
	Owner *Claim
	// Needless are those that the route could have, where its host leads to the same judge.
	Patches, Needless []generated.Patch
	// Unkeyed are the matches that need a route key and cannot have one, and Problem says why.
	Unkeyed []index.RouteMatch
	Problem string
}

// defaultName matches the names that Istio gives to rules that have none.
var defaultName = regexp.MustCompile(`^[^.]+\..+\.[0-9]+$`)

// Keying is for a serving that has the whole host of its virtual host.
func (r *Resolver) Keying(s routing.Serving) Keying {
	k := Keying{Judgement: r.Judge(s), Owner: r.keyOwner(s)}
	if k.Owner == nil && !r.mayBeExempt(s) {
		return k
	}
	for i, name := range routing.RuleNames(s.Route) {
		patch := generated.Patch{EnvoyRoute: generated.EnvoyRoute{Host: s.Host, Name: name}}
		if k.Owner != nil {
			patch.Key = generated.RouteKey(k.Owner.Name)
		}
		switch named, namesake := s.Route.RuleNames[i] != "", r.namesake(s, name, k.Owner); {
		case named && k.Owner == nil:
			continue // a protected rule could take the name, and be open until the EnvoyFilter follows
		case named && defaultName.MatchString(name):
			k.Problem = fmt.Sprintf("the rule %q of %s has a name of the form that Istio gives to other routes' rules, "+
				"so its requests for host %q are denied; rename the rule", name, s.Route, s.Host)
		case namesake != nil:
			k.Problem = fmt.Sprintf("%s and %s both have a rule that Envoy knows as %q on host %q, so they cannot be told apart "+
				"and their requests are denied; rename one of the rules", s.Route, namesake, name, s.Host)
		default:
			k.Patches = append(k.Patches, patch)
			continue
		}
		k.Unkeyed = append(k.Unkeyed, lists.Where(s.Route.Matches, func(m index.RouteMatch) bool { return m.Rule == i })...)
	}
	if k.Owner != nil && !r.needsKey(s.Host, k.Owner) {
		return Keying{Judgement: k.Judgement, Owner: k.Owner, Needless: k.Patches}
	}
	return k
}

// Keyings returns those of the route that a claim is meant for.
func (r *Resolver) Keyings(c *Claim) (all []Keying) {
	if c.OnGateway() || !r.Options.GatewayFilter {
		return nil
	}
	for _, g := range c.Gateways() {
		for _, s := range g.ServingsOf(c.Target.Route, index.AnyHost) {
			all = append(all, r.Keying(s))
		}
	}
	return all
}

// keyOwner returns the claim whose route key a route is to carry on a virtual host, or nil.
func (r *Resolver) keyOwner(s routing.Serving) *Claim {
	for _, c := range r.claimsOn(s.Gateway, s.Route.String()) {
		if r.forbidsOverride(s.Gateway, c.Name.Namespace, s.Host) == nil {
			return c
		}
	}
	for _, c := range r.gatewayClaims(s.Gateway) {
		if c.Hosts().Overlaps(s.Host) {
			return c
		}
	}
	return nil
}

// needsKey reports whether the Host header alone would not bring the requests for a host to their judge.
func (r *Resolver) needsKey(host string, judge *Claim) bool {
	if index.IsWildcard(host) {
		return true // some name under it may be another policy's
	}
	order := generated.LookupOrder(host)
	i := slices.IndexFunc(order, func(listed string) bool { return r.Holder(listed) != nil })
	if i < 0 || r.Holder(order[i]) != judge || !index.HostCovers(order[i], host) {
		return true
	}
	found := order[i]
	// Until its guard is gone, the judge itself asks for the key.
	return slices.ContainsFunc(r.Listing(found), func(c *generated.AuthConfig) bool { return c.Owner != judge.Name || c.Shares(found) }) ||
		slices.ContainsFunc(judge.Hosts(), func(own string) bool {
			return index.HostsOverlap(own, found) && r.Holder(own) == judge && r.IsShared(own)
		})
}

// mayBeExempt reports whether a route with no policy is in reach of a neighbour's rules, and can be
// taken out of it. That turns off every external check of the route, also one that is not ours.
func (r *Resolver) mayBeExempt(s routing.Serving) bool {
	if len(r.Policies.Find(s.Route.String())) > 0 || len(r.ForeignChecks(s.Gateway)) > 0 {
		return false
	}
	reaches := func(p *index.AuthPolicy) bool {
		return r.Claim(p).RulesOn(s.Gateway) != nil && r.Claim(p).Hosts().Overlaps(s.Host)
	}
	return slices.ContainsFunc(routing.OverlapKeys(s.Host), func(key string) bool { return slices.ContainsFunc(r.Policies.Find(key), reaches) })
}

// namesake returns a route on the same host, on any port, that has a rule of a name and another route key.
func (r *Resolver) namesake(s routing.Serving, name string, owner *Claim) *index.Route {
	for _, v := range s.OnEachPort() {
		for _, route := range v.RoutesWithRule(name) {
			other := s
			other.VirtualHost, other.Route = v, route
			if !route.Same(s.Route) && r.keyOwner(other) != owner {
				return route
			}
		}
	}
	return nil
}

// MaxFilterBytes keeps an EnvoyFilter storable. It is room for about 2,000 rules.
const MaxFilterBytes = 1 << 20

// filterProblem says what the stored EnvoyFilters lack for a claim, or is empty.
func (r *Resolver) filterProblem(c *Claim) string {
	if !r.Options.GatewayFilter {
		return ""
	}
	for _, g := range c.Gateways() {
		name, stored := g.Namespace+"/"+generated.FilterName(g.Name), r.FilterOf(g.NamespacedName())
		if stored == nil || !stored.Ours() {
			return fmt.Sprintf("EnvoyFilter %s is not written yet, or is not ours; hostwarden's log has the cause", name)
		}
		for route, key := range stored.Keys {
			if c.OnGateway() && key == "" && c.Hosts().Overlaps(route.Host) {
				return fmt.Sprintf("EnvoyFilter %s still exempts routes that had no policy", name)
			}
		}
	}
	for _, k := range r.Keyings(c) {
		if k.Problem != "" {
			return k.Problem
		}
		stored := r.FilterOf(k.Gateway.NamespacedName())
		for _, name := range routing.RuleNames(k.Route) {
			route := generated.EnvoyRoute{Host: k.Host, Name: name}
			have, patched := stored.Keys[route]
			lacks := slices.ContainsFunc(k.Patches, func(want generated.Patch) bool { return want.EnvoyRoute == route && want.Key != have })
			if lacks || patched && have == "" {
				return fmt.Sprintf("EnvoyFilter %s does not give the rule %q its key on host %q; it is not written yet, or has reached %d KiB",
					stored.NamespacedName(), name, k.Host, MaxFilterBytes>>10)
			}
		}
	}
	return ""
}
