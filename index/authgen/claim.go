package authgen

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

// claim is what a policy protects, before any regard for other policies.
type claim struct {
	// problem is nil if protection follows from the current spec.
	problem *Problem
	// protection is nil if there is nothing to protect, or nothing good to protect it with.
	protection *index.Protection
	// good is the record of the last good protection, or nil.
	good *index.Protection
	// target is the protection's if there is one, else the spec's.
	target target
}

func (c claim) hosts() []string {
	if c.protection == nil {
		return nil
	}
	return c.protection.Hosts
}

func (g Generator) claim(p *index.AuthPolicy) claim {
	c := claim{problem: Validate(p.Spec, g.Options), good: p.Status.LastGood, target: resolve(g.View, p.Namespace, p.Spec.TargetRef)}
	if c.problem == nil && p.SchemeProblem != "" {
		c.problem = &Problem{index.ReasonInvalidScheme, p.SchemeProblem}
	}
	if c.problem == nil {
		if c.problem = c.target.absence(); c.problem != nil {
			return c
		}
		c.protection, c.problem = g.protect(p.Spec, c.target)
	}
	if good := c.good; c.problem != nil && good != nil && checkScheme(good.AuthScheme) == nil {
		if good.TargetRef != p.Spec.TargetRef {
			c.target = resolve(g.View, p.Namespace, good.TargetRef)
		}
		c.protection = carryOver(good, c.target)
	}
	return c
}

func (g Generator) protect(spec index.AuthPolicySpec, t target) (*index.Protection, *Problem) {
	if problem := checkServed(spec.Rules, t); problem != nil {
		return nil, problem
	}
	rules := spec.Rules
	if len(rules) == 0 {
		rules = t.rules()
	}
	var hosts []string
	for _, rule := range rules {
		if len(rule.Hosts) == 0 {
			hosts = t.hosts
			break
		}
		hosts = append(hosts, rule.Hosts...)
	}
	if slices.Contains(hosts, index.AnyHost) && !g.AllowCatchAllHost {
		return nil, invalid(`spec.targetRef: %s serves any host, and the host "*" %s; `+
			"give the target hostnames, give every rule hosts, or run hostwarden with --allow-catch-all-host", t.name, catchAllDanger)
	}
	protection := &index.Protection{TargetRef: spec.TargetRef, AuthScheme: spec.AuthScheme, Hosts: sortedSet(hosts)}
	for _, a := range t.attachments {
		if narrowed := a.narrow(rules); len(narrowed.Rules) > 0 {
			protection.Gateways = append(protection.Gateways, narrowed)
		}
	}
	return protection, nil
}

// carryOver fits the last good protection to where its target is now: a Gateway that the target has
// left loses its rules, and one that it has joined gets those for the hosts that it serves.
func carryOver(good *index.Protection, t target) *index.Protection {
	carried := *good
	carried.Gateways = nil
	if good.Lapsed {
		// Its other hosts may have passed to someone else in the meantime.
		carried.Hosts = sortedSet(index.IntersectHosts(good.Hosts, t.hosts))
	}
	for _, a := range t.attachments {
		if rules := rulesFor(good, a); len(rules.Rules) > 0 {
			carried.Gateways = append(carried.Gateways, rules)
		}
	}
	if carried.Gateways == nil {
		return nil
	}
	return &carried
}

func rulesFor(good *index.Protection, a attachment) index.GatewayRules {
	var all []index.Rule
	for _, rules := range good.Gateways {
		if !good.Lapsed && a.has(rules) {
			return rules
		}
		all = append(all, rules.Rules...)
	}
	return a.narrow(all)
}
