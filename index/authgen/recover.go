package authgen

import (
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
)

// denyAll is the scheme of a recovered policy whose own is lost. It is canonical JSON.
const denyAll = `{"authentication":{"everyone":{"anonymous":{}}},` +
	`"authorization":{"deny-until-the-policy-is-valid":{"patternMatching":{"patterns":[{"predicate":"false"}]}}}}`

// Recover is for an invalid policy that has objects but no record of them, as after a restore from a
// backup without status: it takes the objects for its last good ones. Any other Result stays as it is.
func (g Generator) Recover(r *Result, stored Stored) *Result {
	if r.claim.problem == nil || r.claim.good != nil {
		return r
	}
	good := &index.Protection{TargetRef: r.Policy.Spec.TargetRef, AuthScheme: []byte(denyAll)}
	var sent []string
	for _, a := range r.claim.target.attachments {
		name := NameOf(&a.gateway.Meta)
		name.Name = authorizationPolicyName(r.name, name.Name)
		if policy := stored.AuthorizationPolicy(name); policy != nil && len(policy.rules) > 0 {
			good.Gateways = append(good.Gateways, index.GatewayRules{Namespace: a.gateway.Namespace, Name: a.gateway.Name, Rules: policy.rules})
			sent = append(sent, policy.hosts()...)
		}
	}
	if good.Gateways == nil {
		return r
	}
	if config := stored.AuthConfig(authConfigName(r.name)); config != nil && checkScheme(config.scheme) == nil {
		good.AuthScheme, good.Hosts = config.scheme, slices.Clone(config.Hosts)
	}
	// The AuthConfig lacks the hosts that the policy had lost to an older one.
	for _, host := range sent {
		if !covers(good.Hosts, host) && !slices.ContainsFunc(index.WiderHosts(host), func(wider string) bool { return slices.Contains(sent, wider) }) {
			good.Hosts = append(good.Hosts, host)
		}
	}
	good.Hosts = sortedSet(good.Hosts)
	p := *r.Policy
	p.Status.LastGood = good
	recovered := g.Generate(&p)
	recovered.Policy = r.Policy
	return recovered
}

// portless returns the rules that a spec was made from.
func (s *istioSpec) portless() []index.Rule {
	var rules []index.Rule
	for _, rule := range s.Rules {
		for _, to := range rule.To {
			op := to.Operation
			if op.Hosts = slices.DeleteFunc(slices.Clone(op.Hosts), func(host string) bool { return strings.Contains(host, ":") }); len(op.Hosts) > 0 {
				rules = append(rules, op)
			}
		}
	}
	return rules
}
