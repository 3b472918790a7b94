package auth

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Target is a route or a Gateway, with where it receives requests.
type Target struct {
	// Name is "Kind namespace/name".
	Name string
	// Route is nil for a Gateway.
	Route *index.Route
	// Attachments is sorted by Gateway.
	Attachments []Attachment

	exists bool
	hosts  index.Hosts
	ports  routing.Ports
	// missing and ignored name the Gateways that do not exist, and those that do not count.
	missing, ignored []string
}

// Attachment is the hosts that one Gateway serves for a target.
type Attachment struct {
	Gateway *routing.Gateway
	Hosts   index.Hosts
	// Ports are the Gateway's own, and those of the sets. So one team's ListenerSet never enlarges the
	// rules of another's route.
	Ports routing.Ports
	// sets are the ListenerSets that the target may have hosts from.
	sets []*index.Gateway
	// served are the ports that the target is served on, and onRoute says that this is a route.
	served  routing.Ports
	onRoute bool
}

func attach(g *routing.Gateway, hosts index.Hosts, sets []*index.Gateway) Attachment {
	ports := g.OwnPorts.WithListeners(sets...)
	return Attachment{Gateway: g, Hosts: hosts, Ports: ports, sets: sets, served: ports}
}

func (b *basis) target(namespace string, ref index.TargetRef) *Target {
	t := &Target{Name: targetKey(namespace, ref)}
	var gateways []types.NamespacedName
	switch route := b.stored.Route(ref.Kind, namespace, ref.Name); {
	case spec.CheckTargetRef(ref) != nil:
	case route != nil:
		t.Route, t.exists, gateways = route, true, b.stored.ParentsOf(route)
	case ref.Kind == index.GatewayKind:
		t.exists, gateways = b.stored.Gateways.Get(namespace, ref.Name) != nil, []types.NamespacedName{{Namespace: namespace, Name: ref.Name}}
	}
	for _, name := range gateways {
		var a Attachment
		switch g := b.Gateway(name); {
		case !b.Options.Counts(name):
			t.ignored = append(t.ignored, name.String())
		case g == nil:
			t.missing = append(t.missing, name.String())
		case t.Route == nil:
			a = attach(g, routing.ListenerHosts(g.Parents()...), follow(g, nil))
		default:
			a = attach(g, g.HostsOf(t.Route), g.SetsOf(t.Route))
			a.served, a.onRoute = lists.Set(lists.Map(g.Bindings(t.Route), func(b routing.Binding) int32 { return b.Port })), true
		}
		if len(a.Hosts) > 0 {
			t.Attachments, t.hosts, t.ports = append(t.Attachments, a), index.HostsOf(t.hosts, a.Hosts), t.ports.With(a.served...)
		}
	}
	return t
}

// listenerSets names those that the target may have hosts from.
func (t *Target) listenerSets() []string {
	var names []string
	for _, a := range t.Attachments {
		for _, set := range a.sets {
			names = append(names, set.ID())
		}
	}
	return lists.Set(names)
}

// absence says why a target receives no requests, and is nil if it does.
func (t *Target) absence() *spec.Problem {
	unattached := func(format string, args ...any) *spec.Problem {
		return spec.Problemf(index.ReasonTargetNotAttached, "spec.targetRef: "+format, args...)
	}
	switch {
	case !t.exists:
		return spec.Problemf(index.ReasonTargetNotFound, "spec.targetRef: %s does not exist; the policy takes effect when it does", t.Name)
	case len(t.Attachments) > 0:
		return nil
	case len(t.ignored) > 0:
		return unattached("Gateway %s is not among hostwarden's --auth-gateways, so %s is not protected there; "+
			"use another Gateway, or have it added", lists.Brief(t.ignored), t.Name)
	case t.Route == nil:
		return unattached("%s has no HTTP or HTTPS listener; the policy takes effect when it has", t.Name)
	case len(t.missing) > 0:
		return unattached("Gateway %s, which %s names, does not exist; the policy takes effect when it does", lists.Brief(t.missing), t.Name)
	default:
		return unattached("no Gateway admits %s; check its parentRefs and hostnames, the listeners' allowedRoutes, "+
			"and that no more specific listener has its hosts", t.Name)
	}
}

// requests returns all that the target matches, and nil if it does not exist.
func (t *Target) requests() []spec.Requests {
	switch {
	case t.Route != nil:
		return spec.ByMethod(t.Route.Matches)
	case t.exists:
		return []spec.Requests{{}}
	}
	return nil
}

// rulesFor returns a policy's rules, or without any those for all that the target matches.
func (t *Target) rulesFor(rules []index.Rule) []index.Rule {
	if len(rules) > 0 {
		return rules
	}
	return lists.Map(t.requests(), func(r spec.Requests) index.Rule { return index.Rule{Methods: r.Methods, Paths: r.Paths} })
}

// Narrow limits a rule to the hosts of one attachment, so that no policy reaches another route's.
func (a Attachment) Narrow(rule index.Rule) (_ index.Rule, left bool) {
	if len(rule.Hosts) == 0 {
		rule.Hosts = a.Hosts
	} else {
		rule.Hosts = lists.Set(index.IntersectHosts(rule.Hosts, a.Hosts))
	}
	return rule, len(rule.Hosts) > 0
}

// CustomRules returns Istio's rules for some of a policy's, without those for ports that it is not served on here.
func (a Attachment) CustomRules(rules []index.Rule) (custom []generated.Rule) {
	for _, rule := range rules {
		switch {
		case len(rule.Ports) > 0 && !a.Gateway.SelfDeployed:
			rule.Ports = lists.Where(a.served, func(port int32) bool { return slices.Contains(rule.Ports, port) })
			if len(rule.Ports) == 0 {
				continue
			}
		// On a TCP listener Istio drops all of a rule but its ports. Where there is none, a Gateway's rule
		// without ports also covers a new HTTP listener from its first moment.
		case a.onRoute || len(a.Gateway.Streams) > 0:
			rule.Ports = a.served
		}
		custom = append(custom, generated.CustomRule(a.Gateway, a.Ports, rule))
	}
	return custom
}

func namedHosts(rules []index.Rule) index.Hosts {
	return index.HostsOf(lists.Map(rules, func(rule index.Rule) []string { return rule.Hosts })...)
}

// forEveryHost reports whether some rules leave it to the target which hosts they are for.
func forEveryHost(rules []index.Rule) bool {
	return len(rules) == 0 || !lists.All(rules, func(rule index.Rule) bool { return len(rule.Hosts) > 0 })
}
