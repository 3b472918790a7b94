package authgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
)

// Admit judges a policy that is about to be stored, against its target and the other policies. old is
// nil for a new one. It returns the reason to refuse it, or else what to warn of.
func (g Generator) Admit(p, old *index.AuthPolicy) (*Problem, []string) {
	fresh := *p
	fresh.Status, fresh.SchemeProblem = index.AuthPolicyStatus{}, ""
	c := g.claim(&fresh)
	var warnings []string
	if c.problem != nil {
		if c.problem.Reason == index.ReasonInvalid {
			return c.problem, nil
		}
		warnings = append(warnings, c.problem.Message)
	}
	for _, found := range g.conflicts(p, c.hosts(), func(*index.AuthPolicy) bool { return true }) {
		// A conflict that a route brought about must not keep either side from changing its scheme.
		switch {
		case old == nil,
			found.host == "" && old.Spec.TargetRef != p.Spec.TargetRef,
			found.host != "" && !slices.Contains(g.claim(old).hosts(), found.host):
			return &Problem{index.ReasonConflicted, found.describe(p)}, nil
		case byAge(found.rival, old) < 0:
			warnings = append(warnings, found.describe(p))
		}
	}
	return nil, append(warnings, gaps(p, c)...)
}

// gaps describes where a policy covers less, or more, than it seems to.
func gaps(p *index.AuthPolicy, c claim) []string {
	var warnings []string
	if wildcards := c.wildcards(); len(wildcards) > 0 {
		warnings = append(warnings, fmt.Sprintf("Istio matches %s only with no port or a listener's port in the Host header, "+
			"so any other port skips the check; set strip_any_host_port on the gateway", brief(wildcards)))
	}
	if slices.Contains(c.hosts(), index.AnyHost) {
		warnings = append(warnings, `the host "*" captures other policies' requests that name a port; set strip_any_host_port on every gateway`)
	}
	if route := c.target.route; route != nil && len(route.OtherParents) > 0 {
		warnings = append(warnings, fmt.Sprintf("requests that reach %s through %s are not checked: only Gateway parents are followed",
			c.target.name, brief(route.OtherParents)))
	}
	for i, rule := range p.Spec.Rules {
		for j, path := range rule.Paths {
			if strings.HasSuffix(path, ".*") {
				warnings = append(warnings, fmt.Sprintf("spec.rules[%d].paths[%d]: %q is no regular expression: the dot must be in the path", i, j, path))
			}
		}
	}
	return warnings
}

func (c claim) wildcards() []string {
	return slices.DeleteFunc(slices.Clone(c.hosts()), func(host string) bool { return !strings.HasPrefix(host, "*.") })
}
