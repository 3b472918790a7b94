package auth

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Policy is what one AuthPolicy comes to.
type Policy struct {
	*index.AuthPolicy
	// Key is its lookup key, and its stamp.
	Key     string
	Summary *spec.Summary
	// Target is what it guards. That is its earlier target for as long as the one in its spec is not attached.
	Target routing.Ref
	// Scopes has one for each Gateway that the target is attached to, and Hosts are those of them all.
	Scopes []*Scope
	Hosts  index.Hosts
	// Config is wanted only if HasObjects.
	Config generated.PolicyConfig

	// Problem is why it is not accepted, or nil. It may have objects all the same.
	Problem *spec.Problem
	// Caveat is why those objects may not do all that the policy says, or nil.
	Caveat *spec.Problem
	// Rival is the policy that judges its target in its place, or nil.
	Rival *Policy
	// Denies says that the routes which it judges are denied.
	Denies bool

	// rules are those of the spec that count, and nil for all that the target matches.
	rules []index.Rule
	// least is what it is charged wherever it is attached, or if nowhere, since every replica keeps its spec.
	least   int
	invalid bool
	noRoom  bool
	// judges says that it is the judge of its target on some host.
	judges bool
}

func newPolicy(given *index.AuthPolicy, v *verdict) *Policy {
	p := &Policy{AuthPolicy: given, Key: generated.LookupKey(given.NamespacedName()), Summary: &v.summary, Problem: v.problem, least: v.ruleBytes}
	if p.Problem == nil && given.SchemeProblem != "" {
		p.Problem = &spec.Problem{Reason: index.ReasonInvalidScheme, Message: given.SchemeProblem}
	}
	p.Target, p.invalid, p.Denies = Targets(p.AuthPolicy)[0], p.Problem != nil, p.Problem != nil
	if !p.invalid {
		p.rules = given.Spec.Rules
	}
	return p
}

// Targets returns the one in a policy's spec, and then its earlier one if that is another.
func Targets(p *index.AuthPolicy) []routing.Ref {
	targets := []routing.Ref{{Kind: p.Spec.TargetRef.Kind, Namespace: p.Namespace, Name: p.Spec.TargetRef.Name}}
	if last := p.Status.LastGood.TargetRef; last.Name != "" && last != p.Spec.TargetRef {
		targets = append(targets, routing.Ref{Kind: last.Kind, Namespace: p.Namespace, Name: last.Name})
	}
	return targets
}

// OnGateway reports whether the policy's target is a Gateway.
func (p *Policy) OnGateway() bool { return p.Target.Kind == index.GatewayKind }

// HasObjects reports whether the policy has an AuthConfig, and checks.
func (p *Policy) HasObjects() bool { return len(p.Scopes) > 0 && !p.noRoom }

// JudgedHosts returns its Hosts, unless another policy judges in its place.
func (p *Policy) JudgedHosts() index.Hosts {
	if !p.judges {
		return nil
	}
	return p.Hosts
}

// lenient reports whether the scheme may let a request through without a credential.
func (p *Policy) lenient() bool { return !p.Denies && p.Summary.Credential != spec.EveryRequest }

// stray reports whether the policy guards its earlier target.
func (p *Policy) stray() bool { return p.Target != Targets(p.AuthPolicy)[0] }

// refuse and doubt keep the first cause.
func (p *Policy) refuse(problem *spec.Problem) { p.Problem = cmp.Or(p.Problem, problem) }
func (p *Policy) doubt(caveat *spec.Problem)   { p.Caveat = cmp.Or(p.Caveat, caveat) }

// attachment is a target on a Gateway that counts. route is nil for the Gateway itself.
type attachment struct {
	gateway *Gateway
	route   *Route
}

// attach finds the policy's target, and gives it a Scope on each of that one's Gateways.
func (c *Cluster) attach(p *Policy, attached map[routing.Ref][]attachment) {
	if targets := Targets(p.AuthPolicy); attached[p.Target] == nil {
		absence, earlier := c.absence(p.Target), targets[len(targets)-1]
		// A typo in targetRef must open nothing. The rules were written for the new target, and so may a lax scheme be.
		if attached[earlier] != nil {
			p.Target, p.rules, p.Denies = earlier, nil, p.Denies || p.lenient()
			absence.Message += "; until then it guards all of " + earlier.String()
		}
		p.refuse(absence)
	}
	p.Denies = p.Denies || c.Objects.Outdated[p.NamespacedName()]
	for _, a := range attached[p.Target] {
		s := newScope(p, a.gateway, a.route)
		p.Scopes = append(p.Scopes, s)
		if len(p.Scopes) == 1 {
			p.Hosts = s.Hosts
		} else {
			p.Hosts = index.HostsOf(p.Hosts, s.Hosts)
		}
		if why := a.gateway.Unprotected; why != "" {
			p.doubt(&spec.Problem{Reason: index.ReasonGatewayUnsupported, Message: why})
		}
	}
	if void := p.unserved(nil, index.Hosts.Overlaps); void != "" {
		p.doubt(spec.Problemf(index.ReasonRuleVoid, "%s; until then that part of the rule checks nothing", void))
	}
}

// absence says why a target receives no requests.
func (c *Cluster) absence(target routing.Ref) *spec.Problem {
	unattached := func(format string, args ...any) *spec.Problem {
		return spec.Problemf(index.ReasonTargetNotAttached, "spec.targetRef: "+format, args...)
	}
	if c.Objects.Routes[target] == nil && c.Objects.Parents[target] == nil {
		return spec.Problemf(index.ReasonTargetNotFound, "spec.targetRef: %s does not exist; the policy takes effect when it does", target)
	}
	switch ignored, missing := c.ignoredGateways(target), c.MissingGateways(target); {
	case ignored != nil:
		return unattached("Gateway %s is not among hostwarden's --auth-gateways, so %s is not protected there; "+
			"use another Gateway, or have it added", lists.Brief(ignored), target)
	case target.Kind == index.GatewayKind:
		return unattached("%s has no HTTP or HTTPS listener; the policy takes effect when it has", target)
	case missing != nil:
		return unattached("Gateway %s, which %s names, does not exist; the policy takes effect when it does", lists.Brief(missing), target)
	}
	return unattached("no Gateway admits %s; check its parentRefs and hostnames, and the listeners' allowedRoutes", target)
}

func (c *Cluster) ignoredGateways(target routing.Ref) []string {
	return lists.Map(lists.Without(c.gatewaysOf(target), c.Options.Counts), types.NamespacedName.String)
}

// MissingGateways names those that a target is or names, that would count, and that do not exist.
func (c *Cluster) MissingGateways(target routing.Ref) []string {
	return lists.Map(lists.Where(c.gatewaysOf(target), func(name types.NamespacedName) bool {
		return c.Options.Counts(name) && c.Objects.Parents[routing.RefTo(index.GatewayKind, name)] == nil
	}), types.NamespacedName.String)
}

// unserved describes the first host or port in the rules that the target is not served on, or is empty. It passes over
// what some known rules name too.
func (p *Policy) unserved(known []index.Rule, serves func(index.Hosts, string) bool) string {
	if len(p.Scopes) == 0 || len(p.rules) == 0 {
		return ""
	}
	hosts := index.HostsOf(lists.Map(p.Scopes, func(s *Scope) []string { return s.served })...)
	ports := lists.Set(slices.Concat(lists.Map(p.Scopes, func(s *Scope) []int32 { return s.Ports })...))
	knownHosts := namedHosts(known)
	knownPorts := slices.Concat(lists.Map(known, func(rule index.Rule) []int32 { return rule.Ports })...)
	for i, rule := range p.rules {
		for j, host := range rule.Hosts {
			if !serves(hosts, host) && !knownHosts.Has(host) {
				return fmt.Sprintf("spec.rules[%d].hosts[%d]: %q is not served by %s, whose hosts are %s; "+
					"use one of those, or add it to the target first", i, j, host, p.Target, lists.Brief(hosts))
			}
		}
		for j, port := range rule.Ports {
			if !slices.Contains(ports, port) && !slices.Contains(knownPorts, port) {
				return fmt.Sprintf("spec.rules[%d].ports[%d]: %s is not served on port %d, but on %v; use the ports of its listeners",
					i, j, p.Target, port, ports)
			}
		}
	}
	return ""
}

func namedHosts(rules []index.Rule) index.Hosts {
	return index.HostsOf(lists.Map(rules, func(rule index.Rule) []string { return rule.Hosts })...)
}
