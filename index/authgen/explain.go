package authgen

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// Request is an HTTP request as a gateway sees it.
type Request struct {
	Method string
	// Host is the Host header, with its port if it has one.
	Host string
	// Path is normalised, and has no query.
	Path string
}

// Sender is a rule that sends a request to Authorino.
type Sender struct {
	Gateway             types.NamespacedName
	AuthorizationPolicy *AuthorizationPolicy
	// Rule is as Istio has it.
	Rule index.Rule
	// Index is the place of its origin in the policy's spec.rules. It is -1 if the rule comes from the
	// target, or from the last good spec of an invalid policy.
	Index int
}

// Senders returns, for each Gateway on which the policy checks a request, the first rule that matches.
func (r *Result) Senders(req Request) []Sender {
	var senders []Sender
	for _, policy := range r.AuthorizationPolicies {
		i := slices.IndexFunc(policy.Spec.Rules, func(rule istioRule) bool { return req.matches(rule.To[0].Operation) })
		if i >= 0 {
			gateway := types.NamespacedName{Namespace: policy.Namespace, Name: policy.Spec.TargetRefs[0].Name}
			senders = append(senders, Sender{gateway, policy, policy.Spec.Rules[i].To[0].Operation, r.origin(gateway, i)})
		}
	}
	return senders
}

// origin counts past the rules that have no host on a Gateway, and so were left out there.
func (r *Result) origin(gateway types.NamespacedName, generated int) int {
	for _, a := range r.claim.target.attachments {
		if r.claim.problem != nil || NameOf(&a.gateway.Meta) != gateway {
			continue
		}
		for i, rule := range r.Policy.Spec.Rules {
			if generated -= len(a.narrow([]index.Rule{rule}).Rules); generated < 0 {
				return i
			}
		}
	}
	return -1
}

func (req Request) matches(rule index.Rule) bool {
	field := func(patterns []string, value string, match func(pattern, value string) bool) bool {
		return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, value) })
	}
	return field(rule.Hosts, strings.ToLower(req.Host), matchValue) && field(rule.Methods, req.Method, matchValue) && field(rule.Paths, req.Path, matchPath)
}

// Judge returns the policy whose AuthConfig Authorino picks for a Host header, and the host by which
// it does. With nil, Authorino answers 404.
func (g Generator) Judge(header string) (*Result, string) {
	name, _, _ := strings.Cut(header, ":")
	for _, form := range slices.Compact([]string{header, name}) {
		// Unlike the Gateway API, Authorino lets *.example.com stand for example.com too.
		for _, host := range append([]string{form, "*." + form}, index.WiderHosts(form)...) {
			if p := g.holder(host, func(*index.AuthPolicy) bool { return true }); p != nil {
				return g.Generate(p), host
			}
		}
	}
	return nil, ""
}
