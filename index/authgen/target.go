package authgen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

// target is an HTTPRoute or a Gateway, with where it receives requests.
type target struct {
	// name is "Kind namespace/name".
	name   string
	exists bool
	// route is nil for a Gateway.
	route *index.Route
	// attachments is sorted by Gateway, and hosts is the sorted union of their hosts.
	attachments []attachment
	hosts       []string
}

// attachment is the hosts that one Gateway serves for a target.
type attachment struct {
	gateway *index.Gateway
	hosts   []string
}

// resolve works from the specs alone: protection must not wait for another controller's status.
func resolve(view View, namespace string, ref index.TargetRef) target {
	t := target{name: fmt.Sprintf("%s %s/%s", ref.Kind, namespace, ref.Name)}
	switch {
	case checkTargetRef(ref) != nil:
	case ref.Kind == index.GatewayKind:
		if gateway := view.Gateway(namespace, ref.Name); gateway != nil {
			t.exists = true
			for _, l := range gateway.Listeners {
				t.attach(gateway, l.Host)
			}
		}
	default:
		if t.route = view.Route(namespace, ref.Name); t.route != nil {
			t.exists = true
			t.attachRoute(view)
		}
	}
	for i, a := range t.attachments {
		t.attachments[i].hosts = sortedSet(a.hosts)
		t.hosts = append(t.hosts, t.attachments[i].hosts...)
	}
	t.hosts = sortedSet(t.hosts)
	slices.SortFunc(t.attachments, func(a, b attachment) int { return cmp.Compare(a.gateway.ID(), b.gateway.ID()) })
	return t
}

func (t *target) attachRoute(view View) {
	namespace := cmp.Or(view.Namespace(t.route.Namespace), index.BareNamespace(t.route.Namespace))
	for _, parent := range t.route.Parents {
		gateway := view.Gateway(parent.Gateway.Namespace, parent.Gateway.Name)
		if gateway == nil {
			continue
		}
		for _, l := range gateway.Listeners {
			if cmp.Or(parent.Section, l.Name) == l.Name && cmp.Or(parent.Port, l.Port) == l.Port && l.RoutesFrom.Matches(namespace.Labels) {
				t.attach(gateway, index.IntersectHosts(t.route.Hosts, []string{l.Host})...)
			}
		}
	}
}

func (t *target) attach(gateway *index.Gateway, hosts ...string) {
	if len(hosts) == 0 {
		return
	}
	for i, a := range t.attachments {
		if a.gateway.SameName(&gateway.Meta) {
			t.attachments[i].hosts = append(a.hosts, hosts...)
			return
		}
	}
	t.attachments = append(t.attachments, attachment{gateway, hosts})
}

// absence says why a target receives no requests, and is nil if it does.
func (t *target) absence() *Problem {
	switch {
	case !t.exists:
		return problemf(index.ReasonTargetNotFound, "spec.targetRef: %s does not exist; the policy takes effect when it does", t.name)
	case len(t.attachments) > 0:
		return nil
	case t.route == nil:
		return problemf(index.ReasonTargetNotAttached, "spec.targetRef: %s has no HTTP or HTTPS listener; the policy takes effect when it has", t.name)
	default:
		return problemf(index.ReasonTargetNotAttached,
			"spec.targetRef: no Gateway admits %s; check its parentRefs and hostnames, and the listeners' allowedRoutes", t.name)
	}
}

// rules returns rules for all that the target matches. What Istio cannot express widens them.
func (t *target) rules() []index.Rule {
	if t.route == nil {
		return []index.Rule{{}}
	}
	paths := map[string][]string{}
	var methods []string
	for _, match := range t.route.Matches {
		methods = append(methods, match.Method)
		paths[match.Method] = append(paths[match.Method], istioPaths(match)...)
	}
	var rules []index.Rule
	for _, method := range sortedSet(methods) {
		var rule index.Rule
		if !slices.Contains(paths[method], anyValue) {
			rule.Paths = sortedSet(paths[method])
		}
		if method != "" {
			rule.Methods = []string{method}
		}
		rules = append(rules, rule)
	}
	return rules
}

func (a attachment) has(rules index.GatewayRules) bool {
	return rules.Namespace == a.gateway.Namespace && rules.Name == a.gateway.Name
}

// narrow limits rules to the hosts of one attachment, so that no policy reaches another route's.
func (a attachment) narrow(rules []index.Rule) index.GatewayRules {
	narrowed := index.GatewayRules{Namespace: a.gateway.Namespace, Name: a.gateway.Name}
	for _, rule := range rules {
		if len(rule.Hosts) == 0 {
			rule.Hosts = a.hosts
		} else {
			rule.Hosts = sortedSet(index.IntersectHosts(rule.Hosts, a.hosts))
		}
		if len(rule.Hosts) > 0 {
			narrowed.Rules = append(narrowed.Rules, rule)
		}
	}
	return narrowed
}

// sortedSet returns a sorted copy without repeats.
func sortedSet(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
