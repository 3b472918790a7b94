package authgen

import (
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

// conflict is a host or a target that another policy has too.
type conflict struct {
	// host is empty for the target.
	host  string
	rival *index.AuthPolicy
}

func (c conflict) describe(p *index.AuthPolicy) string {
	if c.host == "" {
		return fmt.Sprintf("spec.targetRef: %s %s is already the target of AuthPolicy %s; add the rules there, or delete it first",
			p.Spec.TargetRef.Kind, p.Spec.TargetRef.Name, c.rival.ID())
	}
	field := "spec.targetRef"
	for i, rule := range slices.Backward(p.Spec.Rules) {
		if j := slices.Index(rule.Hosts, c.host); j >= 0 {
			field = fmt.Sprintf("spec.rules[%d].hosts[%d]", i, j)
		}
	}
	return fmt.Sprintf("%s: host %q is held by AuthPolicy %s, and Authorino allows one scheme a host; "+
		"give every rule hosts other than this one, or remove it there first", field, c.host, c.rival.ID())
}

// conflicts returns, for the target and then for each host, the oldest eligible policy that has it.
func (g Generator) conflicts(p *index.AuthPolicy, hosts []string, eligible func(*index.AuthPolicy) bool) []conflict {
	other := func(q *index.AuthPolicy) bool { return !q.SameName(&p.Meta) && eligible(q) }
	var found []conflict
	if rival := g.oldest(g.onTargetOf(p), other, func(q *index.AuthPolicy) bool { return q.Spec.TargetRef == p.Spec.TargetRef }); rival != nil {
		found = append(found, conflict{rival: rival})
	}
	for _, host := range hosts {
		if rival := g.holder(host, other); rival != nil {
			found = append(found, conflict{host, rival})
		}
	}
	return found
}

// holder returns the oldest eligible policy that claims exactly this host, or nil.
func (g Generator) holder(host string, eligible func(*index.AuthPolicy) bool) *index.AuthPolicy {
	return g.oldest(g.mayClaim(host), eligible, func(q *index.AuthPolicy) bool { return slices.Contains(g.claim(q).hosts(), host) })
}

// oldest stops at the first candidate that passes, since each may cost requests to the API server.
func (g Generator) oldest(candidates []*index.AuthPolicy, eligible, passes func(*index.AuthPolicy) bool) *index.AuthPolicy {
	candidates = slices.DeleteFunc(candidates, func(q *index.AuthPolicy) bool { return !eligible(q) })
	slices.SortFunc(candidates, byAge)
	for _, candidate := range slices.Compact(candidates) {
		if q := g.View.Policy(candidate.Namespace, candidate.Name); q != nil && eligible(q) && passes(q) {
			return q
		}
	}
	return nil
}

func (g Generator) onTargetOf(p *index.AuthPolicy) []*index.AuthPolicy {
	return g.View.Policies(targetKey(p.Namespace, p.Spec.TargetRef.Kind, p.Spec.TargetRef.Name))
}

// mayClaim returns at least the policies that claim a host. A claimed host is spelled out in the
// policy, in its route, or in a listener that narrows a wildcard of its route.
func (g Generator) mayClaim(host string) []*index.AuthPolicy {
	policies := g.View.Policies(hostKey(host))
	routes := g.View.Routes(hostKey(host))
	for _, gateway := range g.View.Gateways(hostKey(host)) {
		policies = append(policies, g.View.Policies(targetKey(gateway.Namespace, index.GatewayKind, gateway.Name))...)
		for _, wider := range index.WiderHosts(host) {
			routes = append(routes, g.View.Routes(wildcardKey(NameOf(&gateway.Meta), wider))...)
		}
	}
	for _, route := range routes {
		policies = append(policies, g.OnRoute(route)...)
	}
	return policies
}

func byAge(a, b *index.AuthPolicy) int { return a.CompareAge(&b.Meta) }
