package authgen

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// Options holds the flags that generation depends on.
type Options struct {
	// Provider is the Istio extension provider that leads to Authorino.
	Provider          string
	AllowCatchAllHost bool
}

// Generator works out what policies come to, among the objects in a View.
type Generator struct {
	View View
	Options
}

// Result is what one policy comes to. Nothing in it may be changed.
type Result struct {
	// Policy is nil if it does not exist.
	Policy *index.AuthPolicy
	// Problem is nil if the policy is accepted. One that is not may still have objects: all of them if
	// it is conflicted, and its last good ones if it is invalid.
	Problem *Problem
	// Hosts are those that its AuthConfig judges, sorted.
	Hosts []string
	// AuthConfig is nil if there are no such hosts.
	AuthConfig            *AuthConfig
	AuthorizationPolicies []*AuthorizationPolicy

	name      types.NamespacedName
	claim     claim
	conflicts []conflict
}

// Gone returns the Result of a policy that does not exist.
func Gone(name types.NamespacedName) *Result { return &Result{name: name} }

// Generate returns what a policy comes to. It need not be in the View, and counts in place of the one
// of its name that is.
func (g Generator) Generate(p *index.AuthPolicy) *Result {
	r := &Result{Policy: p, name: NameOf(&p.Meta), claim: g.claim(p)}
	r.conflicts = g.conflicts(p, r.claim.hosts(), func(q *index.AuthPolicy) bool { return byAge(q, p) < 0 })
	if r.Problem = r.claim.problem; r.Problem == nil && len(r.conflicts) > 0 {
		r.Problem = &Problem{index.ReasonConflicted, r.conflicts[0].describe(p)}
	}
	protection := r.claim.protection
	if protection == nil {
		return r
	}
	for _, host := range protection.Hosts {
		if !slices.ContainsFunc(r.conflicts, func(c conflict) bool { return c.host == host }) {
			r.Hosts = append(r.Hosts, host)
		}
	}
	if len(r.Hosts) > 0 {
		r.AuthConfig = newAuthConfig(r.name, protection.AuthScheme, r.Hosts)
	}
	for _, a := range r.claim.target.attachments {
		for _, rules := range protection.Gateways {
			if a.has(rules) {
				r.AuthorizationPolicies = append(r.AuthorizationPolicies, newAuthorizationPolicy(r.name, a.gateway, rules.Rules, g.Provider))
			}
		}
	}
	return r
}
