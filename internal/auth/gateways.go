package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Unprotected says why our objects are not known to take effect on a Gateway, or is empty.
func (r *Resolver) Unprotected(g *routing.Gateway) string {
	switch {
	case !r.Options.Counts(g.NamespacedName()):
		return "the Gateway is not among --auth-gateways"
	case !r.runByIstio(g.Class):
		return fmt.Sprintf("Gateway %s has the class %q, which Istio does not run on Envoy, so nothing is checked there; "+
			"use one of Istio's classes", g.ID(), g.Class)
	case g.SelfDeployed && !g.PodsLabelled:
		return fmt.Sprintf("Istio does not deploy Gateway %s, and checks its requests only if its pods have the label %s=%s; "+
			"once they have, annotate the Gateway with %s=true", g.ID(), generated.GatewayNameLabel, g.Name, index.PodsLabelledAnnotation)
	}
	return ""
}

// runByIstio goes by the class's controller, and by its name if the class is not known.
func (r *Resolver) runByIstio(name string) bool {
	if class := r.GatewayClasses.Get("", name); class != nil {
		return class.Controller == "istio.io/gateway-controller" || strings.HasPrefix(class.Controller, "openshift.io/gateway-controller")
	}
	return name == "" || name == "istio" || name == "openshift-default"
}

// unprotected says which of a claim's Gateways is Unprotected, or is nil.
func (r *Resolver) unprotected(c *Claim) *spec.Problem {
	for _, g := range c.Gateways() {
		if why := r.Unprotected(g); why != "" {
			return &spec.Problem{Reason: index.ReasonGatewayUnsupported, Message: why}
		}
	}
	return nil
}

// secondProvider says which policy of someone else's has Istio deny the requests of ours on a Gateway, or is empty.
func (r *Resolver) secondProvider(g *routing.Gateway) string {
	others := lists.Where(r.ForeignChecks(g), func(a *generated.AuthorizationPolicy) bool {
		return a.Spec.Provider.Name != r.Options.Provider && a.MayApplyTo(g)
	})
	if len(others) == 0 {
		return ""
	}
	names := lists.Set(lists.Map(others, func(a *generated.AuthorizationPolicy) string { return a.NamespacedName().String() }))
	return fmt.Sprintf("AuthorizationPolicy %s may name a second CUSTOM provider on Gateway %s, and by default Istio then denies the requests "+
		"of both; use the provider %q there, or another Gateway", lists.Brief(names), g.ID(), r.Options.Provider)
}

// stream is a TCP or passthrough listener.
type stream struct {
	gateway *routing.Gateway
	// parent is the Gateway or the ListenerSet that has it.
	parent *index.Gateway
	port   int32
}

// cutOff returns the listeners whose connections a claim's rules send to Authorino, which denies them. Istio
// drops all of a rule there but its ports.
func (c *Claim) cutOff() (streams []stream) {
	for _, a := range c.Target.Attachments {
		if len(a.Gateway.Streams) == 0 {
			continue
		}
		rules := a.CustomRules(c.RulesOn(a.Gateway))
		for _, parent := range a.Gateway.Parents() {
			for _, port := range parent.StreamPorts {
				if slices.ContainsFunc(rules, func(rule generated.Rule) bool { return rule.Operation().OnPort(port) }) {
					streams = append(streams, stream{a.Gateway, parent, port})
				}
			}
		}
	}
	slices.SortFunc(streams, func(a, b stream) int { return strings.Compare(a.String(), b.String()) })
	return streams
}

func (s stream) String() string {
	return fmt.Sprintf("Istio cannot tell the TCP or TLS listener on port %d of Gateway %s from its HTTP ones, so Authorino denies its connections; "+
		"give that listener a port of its own, on a Gateway that Istio deploys", s.port, s.gateway.ID())
}

// cutsOffAnother returns the refusal of a route's policy that would be the first to cut off another namespace's
// listener, or nil. No team's ListenerSet may keep the Gateway's own policy away.
func (r *Resolver) cutsOffAnother(c *Claim) *spec.Problem {
	for _, s := range c.cutOff() {
		does := func(a *generated.AuthorizationPolicy) bool {
			return slices.ContainsFunc(a.Spec.Rules, func(rule generated.Rule) bool { return rule.Operation().OnPort(s.port) })
		}
		if c.OnGateway() || s.parent.Namespace == c.Name.Namespace {
			continue
		}
		if !slices.ContainsFunc(r.AuthorizationPolicies.Find(generated.GatewayKey(s.gateway.NamespacedName())), does) {
			return spec.Problemf(index.ReasonConflicted, "spec.targetRef: the policy would cut off a listener of %s: %s", s.parent.ID(), s)
		}
	}
	return nil
}
