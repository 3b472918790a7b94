package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// warnings describes where a policy covers less, or more, than it seems to, and whom it affects.
func (res *Result) warnings() []string {
	r, p, c := res.Resolver, res.Policy, res.Claim
	var warnings []string
	warn := func(applies bool, format string, args ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	if c.Problem == nil {
		wildcards := lists.Where(c.Hosts(), func(host string) bool { return strings.HasPrefix(host, "*.") })
		warn(len(wildcards) > 0 && !r.Options.GatewayFilter, "Istio matches %s only with no port or a listener's port in the Host header, so any other port "+
			"skips the check; set strip_any_host_port on the gateway as in strip-host-port.yaml, or run hostwarden with --auth-gateway-filter", lists.Brief(wildcards))
		warn(c.Hosts().Has(index.AnyHost) && !r.Options.GatewayFilter,
			`the host "*" captures other policies' requests that name a port, and denies them; set strip_any_host_port on every gateway`)
		warn(len(c.Target.ignored) > 0, "Gateway %s is not among hostwarden's --auth-gateways, so %s is not protected there", lists.Brief(c.Target.ignored), c.Target.Name)
		for _, g := range c.Gateways() {
			warnings = append(warnings, r.gatewayWarnings(g)...)
		}
		for _, k := range r.Keyings(c) {
			warn(k.Problem != "" && !slices.Contains(warnings, k.Problem), "%s", k.Problem)
		}
		if capture := res.unnamedApex(); capture != nil {
			warnings = append(warnings, capture.describe(p, true))
		}
		losers := res.losers()
		warn(len(losers) > 0, "these policies will lose hosts to this one: %s", lists.Brief(losers))
	}
	if problem := r.uncovered(c); problem != nil {
		warnings = append(warnings, problem.Message)
	}
	if route := c.Target.Route; route != nil {
		warn(len(route.OtherParents) > 0, "requests that reach %s through %s are not checked: only Gateways and their ListenerSets are followed",
			route, lists.Brief(route.OtherParents))
	}
	warn(len(spec.ItemsOf(spec.FieldsOf(p.Spec.AuthScheme)["when"])) > 0,
		"spec.authScheme.when: Authorino lets a request through unchecked if this is false or cannot be evaluated; prefer spec.rules to say what is checked")
	return append(warnings, spec.PathWarnings(p.Spec.Rules, c.Target.requests())...)
}

// unnamedApex returns some requests that the guard of one of a policy's wildcards denies, or nil.
func (res *Result) unnamedApex() *Capture {
	for _, host := range lists.Where(res.Hosts, func(host string) bool { return index.IsWildcard(host) && !res.Resolver.Options.GatewayFilter }) {
		for capture := range res.Resolver.captures(res.Claim, host, true) {
			return &capture
		}
	}
	return nil
}

func (r *Resolver) gatewayWarnings(g *routing.Gateway) []string {
	var warnings []string
	if !r.runByIstio(g.Class) {
		warnings = append(warnings, fmt.Sprintf("Gateway %s has the class %q, which Istio does not seem to run, so nothing may be checked there; use one of Istio's classes", g.ID(), g.Class))
	}
	httpPorts := g.OwnPorts.WithListeners(g.Sets...)
	cutOff := lists.Where(g.Streams, func(port int32) bool { return g.SelfDeployed || slices.Contains(httpPorts, port) })
	if len(cutOff) > 0 {
		warnings = append(warnings, fmt.Sprintf("Istio cannot tell the TCP or TLS listener on port %d of Gateway %s from its HTTP ones, so Authorino will deny its connections; "+
			"give it a port of its own, on a Gateway that Istio deploys", cutOff[0], g.ID()))
	}
	return warnings
}

// runByIstio goes by the class's controller, and by its name if the class is not known.
func (r *Resolver) runByIstio(name string) bool {
	if class := r.GatewayClasses.Get("", name); class != nil {
		return strings.HasPrefix(class.Controller, "istio.io/") || strings.HasPrefix(class.Controller, "openshift.io/gateway-controller")
	}
	return name == "" || strings.HasPrefix(name, "istio") || name == "openshift-default"
}

// losers returns the policies that have a host now, and will not with this one in place.
func (res *Result) losers() (names []string) {
	r := res.Resolver
	var candidates []*index.AuthPolicy
	for _, host := range res.Hosts {
		candidates = append(candidates, r.incumbents(host)...)
	}
	if res.Policy.Spec.Overrides != nil {
		for _, g := range res.Claim.Gateways() {
			candidates = append(candidates, r.onGateway(g.NamespacedName())...)
		}
	}
	for _, p := range oldestFirst(candidates) {
		loses := func(host string) bool {
			bar := r.bar(r.Claim(p), host)
			return res.Hosts.Has(host) && holds(p, host) && !r.Options.GatewayFilter || bar != nil && bar.rival == res.Claim
		}
		if p != res.Policy && slices.ContainsFunc(p.Status.Hosts, loses) {
			names = append(names, p.ID())
		}
	}
	return names
}
