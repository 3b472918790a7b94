package auth

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Judgement says who judges a route's requests on one host, and which of them.
type Judgement struct {
	// Judge is nil for a route that is free, or that no policy is meant for.
	Judge *Policy
	// Setting is what the route's rules are to have. It is nil if no policy is meant for them, and the host decides.
	Setting *generated.Setting
}

// Judgement returns that of one of the group's routes.
func (group *RouteGroup) Judgement(route *Route) *Judgement {
	switch g := group.gateway; {
	case len(route.scopes) > 0:
		if route.own == nil {
			route.own = g.judgeOwn(route)
		}
		return route.own
	case route.Free:
		return g.free
	case group.floored:
		return g.byFloor
	default:
		return g.unjudged
	}
}

// onlyJudge returns the policy that judges every route of the group, or nil.
func (group *RouteGroup) onlyJudge() *Policy {
	if group.common == nil || slices.ContainsFunc(group.Routes, func(route *Route) bool { return route.Free }) {
		return nil
	}
	return group.common.Judge
}

func (g *Gateway) judgeRoutes() {
	g.free = &Judgement{Setting: generated.NewSetting(g.OpenKey(), generated.Lock{})}
	if len(g.floors) > 0 {
		floor := first(g.floors).Policy
		floor.judges = true
		g.byFloor = &Judgement{floor, g.settingFor(floor, generated.Lock{Covers: coveredBy(g.floors)})}
	}
	for _, route := range g.Routes {
		if len(route.scopes) > 0 {
			first(route.scopes)
		}
		route.Free = len(route.scopes) == 0 && g.frees(route.Route)
	}
	g.findHosts()
	for _, group := range g.groups {
		several := false
		for _, route := range group.Routes {
			if j := group.Judgement(route); !route.Free {
				several, group.common = several || group.common != nil && group.common != j, j
			}
		}
		if several {
			group.common = nil
		}
	}
}

// OpenKey returns the lookup key that passes every request, and stamps none.
func (g *Gateway) OpenKey() string { return generated.OpenKey(g.NamespacedName()) }

// first puts the policy that judges a target before any others that have it too: the oldest that names it. What those
// name is still checked, by its scheme.
func first(scopes []*Scope) *Scope {
	slices.SortStableFunc(scopes, func(a, b *Scope) int {
		return cmp.Or(cmp.Compare(rank(!a.Policy.stray()), rank(!b.Policy.stray())), a.Policy.CompareAge(&b.Policy.Meta))
	})
	judge := scopes[0].Policy
	for _, s := range scopes[1:] {
		s.Policy.Rival = judge
		s.Policy.refuse(spec.Problemf(index.ReasonConflicted, "spec.targetRef: %s %s is already the target of AuthPolicy %s; "+
			"add the rules there, or delete it first; to rename it, annotate the new policy with %s=%s",
			judge.Target.Kind, judge.Target.Name, judge.ID(), index.HandoverAnnotation, judge.Name))
	}
	return scopes[0]
}

// floorsOver returns the Gateway's own policies if they are meant for any of a route's hosts.
func (g *Gateway) floorsOver(route *Route) []*Scope {
	if slices.ContainsFunc(route.groups, func(group *RouteGroup) bool { return group.floored }) {
		return g.floors
	}
	return nil
}

// judgeOwn judges a route that has a policy. It has one judge on all its hosts, which is the one that its status names.
func (g *Gateway) judgeOwn(route *Route) *Judgement {
	own, floors := route.scopes[0], g.floorsOver(route)
	p, lock := own.Policy, generated.Lock{Covers: coveredBy(slices.Concat(route.scopes, floors))}
	if len(lock.Covers) > 0 && route.sends() {
		lock.SendsTo = g.cluster.Options.Provider
	}
	if len(floors) > 0 {
		if problem := g.barsOverride(p); problem != nil {
			p.Rival = floors[0].Policy
			p.refuse(problem)
			return &Judgement{p.Rival, g.settingFor(p.Rival, lock)}
		}
	}
	p.judges = true
	// A lax scheme for /health must not open all else that the Gateway's policy sends to it.
	if len(floors) > 0 && p.lenient() && len(p.rules) > 0 {
		lock.Only = append([]generated.Rule{}, own.covers()...)
		if own.exceeds(coveredBy(floors)) {
			p.refuse(spec.Problemf(index.ReasonExceedsRules, "spec.rules: the scheme needs no credential, and would also judge the other "+
				"requests of %s, which AuthPolicy %s sends to Authorino; remove the rules, or give the public paths a route of their own",
				route.Route, floors[0].Policy.ID()))
		}
	}
	return &Judgement{p, g.settingFor(p, lock)}
}

// sends reports whether a route with a policy sends requests to Authorino itself. No check can tell which ones a
// wildcard route gets of the names that other routes have beneath it.
func (r *Route) sends() bool { return slices.ContainsFunc(r.Hosts, index.IsWildcard) }

func coveredBy(scopes []*Scope) (rules []generated.Rule) {
	for _, s := range scopes {
		if len(s.Policy.rules) == 0 {
			return generated.Everything()
		}
		rules = append(rules, s.covers()...)
	}
	return rules
}

// exceeds reports whether some rules cover requests of the route that the policy's own rules do not name.
func (s *Scope) exceeds(rules []generated.Rule) bool {
	// The lock denies the excess whether or not it is found here, so the search may stay short.
	const mostHosts, mostBytes = 16, 32 << 10
	if (generated.Lock{Covers: slices.Concat(rules, s.covers())}).Size() > mostBytes {
		return false
	}
	matched := spec.ByMethod(s.Route.Route.Matches)
	// Hosts that no rule names are all alike, so one stands for them.
	named := namedHosts(s.Policy.rules)
	unnamed := lists.Without(s.served, named.Has)
	for _, host := range slices.Concat(named[:min(len(named), mostHosts)], unnamed[:min(len(unnamed), 1)]) {
		some, _ := Selected(rules, host, s.Ports)
		_, all := Selected(s.covers(), host, s.Ports)
		if s.served.Covers(host) && len(spec.Subtract(spec.Intersections(matched, some), all)) > 0 {
			return true
		}
	}
	return false
}

// Selected returns what some rules select for some of the names of a host on some of the ports, and for all on all.
func Selected(rules []generated.Rule, host string, ports []int32) (some, all []spec.Requests) {
	for _, rule := range rules {
		left := lists.Without(ports, func(port int32) bool { return slices.Contains(rule.NotPorts, port) })
		if len(left) == 0 || rule.Hosts != nil && !rule.Hosts.Overlaps(host) || rule.NotHosts.Covers(host) {
			continue
		}
		some = append(some, rule.Requests)
		if len(left) == len(ports) && (rule.Hosts == nil || rule.Hosts.Covers(host)) {
			all = append(all, rule.Requests)
		}
	}
	return some, all
}

// settingFor completes a lock for its judge.
func (g *Gateway) settingFor(judge *Policy, lock generated.Lock) *generated.Setting {
	if judge.Denies {
		return g.denial()
	}
	lock.Stamp, lock.AnyCheck = judge.Key, judge.Summary.Conditional
	return generated.NewSetting(judge.Key, lock)
}

func (g *Gateway) denial() *generated.Setting {
	return generated.NewSetting(g.OpenKey(), generated.Lock{Covers: generated.Everything()})
}

// frees reports whether a route with no policy needs no credential. The open key would take other people's checks to
// the anonymous AuthConfig too, so beside one of those no route is free.
func (g *Gateway) frees(route *index.Route) bool {
	if harmless := route.OnlyRedirects || route.OnlySolves || route.Public != ""; !harmless || len(g.foreignChecks) > 0 {
		return false
	}
	if len(g.floors) == 0 || route.Namespace == g.Namespace {
		return true
	}
	return g.mayOverride(route.Namespace) && !g.floors[0].Policy.Spec.Overrides.RefusesAnonymous()
}

// mayOverride is false for what it cannot read.
func (g *Gateway) mayOverride(namespace string) bool {
	overrides := cmp.Or(g.floors[0].Policy.Spec.Overrides, &index.Overrides{})
	switch overrides.From {
	case "", "All":
		return true
	case "Same":
		return namespace == g.Namespace
	case "Selector":
		selector, err := metav1.LabelSelectorAsSelector(overrides.Selector)
		return err == nil && g.cluster.Objects.Selects(selector, namespace)
	}
	return false
}

// barsOverride says why the Gateway's policy judges a route in place of its own, or is nil.
func (g *Gateway) barsOverride(p *Policy) *spec.Problem {
	floor := g.floors[0].Policy
	barred := func(field, why string, args ...any) *spec.Problem {
		return spec.Problemf(index.ReasonOverridden, "%s: AuthPolicy %s guards %s, and its spec.overrides "+why,
			append([]any{field, floor.ID(), floor.Target}, args...)...)
	}
	overrides := cmp.Or(floor.Spec.Overrides, &index.Overrides{})
	trusted := func(issuer string) bool { return issuer != "" && slices.Contains(overrides.Issuers, issuer) }
	switch {
	case !g.mayOverride(p.Namespace):
		return barred("spec.targetRef", "does not let namespace %s override it; ask its owner to allow that, or delete this policy", p.Namespace)
	case p.Denies:
	case len(overrides.Issuers) > 0 && (p.lenient() || !lists.All(p.Summary.Issuers, trusted)):
		return barred("spec.authScheme", "takes only JWTs from %s; make each authentication a jwt with such an issuerUrl, and with no "+
			"jwksUrl or cache, remove any top-level when, or ask its owner", lists.Brief(overrides.Issuers))
	case p.lenient() && overrides.RefusesAnonymous():
		return barred("spec.authScheme", "refuses a scheme that may need no credential; "+
			"remove anonymous, plain and the top-level when, or ask its owner")
	}
	return nil
}
