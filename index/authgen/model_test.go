package authgen

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// This file models the Gateway API, Istio and Authorino request by request, and calls no code under test.

// call is a request that has arrived at a Gateway's port.
type call struct {
	gateway      id
	port         int
	name         string
	hostPort     int // in the Host header; 0 for none
	method, path string
}

func (c call) header() string {
	if c.hostPort == 0 {
		return c.name
	}
	return fmt.Sprintf("%s:%d", c.name, c.hostPort)
}

// hostnameAllows compares label by label.
func hostnameAllows(hostname, name string) bool {
	want, got := strings.Split(hostname, "."), strings.Split(name, ".")
	if want[0] != "*" {
		return hostname == "" || hostname == name
	}
	return len(got) >= len(want) && slices.Equal(want[1:], got[len(got)-len(want)+1:])
}

func anyOf(patterns []string, value string, match func(pattern, value string) bool) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, value) })
}

// reaches reports whether a policy's target serves a name on a Gateway's port, or with 0 on any, and
// whether a spec spells the name out.
func (w *world) reaches(policy id, gateway id, port int, name string) (reaches, spelt bool) {
	p := w.policies[policy]
	target := id{policy.namespace, p.target}
	for _, l := range w.gateways[gateway] {
		if !strings.HasPrefix(l.protocol, "HTTP") || port != 0 && l.port != port || !hostnameAllows(l.host, name) {
			continue
		}
		if p.kind == "Gateway" && target == gateway {
			reaches, spelt = true, spelt || l.host == name
		}
		if route := w.routes[target]; p.kind == "HTTPRoute" && w.attaches(target, gateway, l) && anyOf(route.hosts, name, hostnameAllows) {
			reaches, spelt = true, spelt || l.host == name || slices.Contains(route.hosts, name)
		}
	}
	return reaches, spelt
}

func (w *world) attaches(route, gateway id, l modelListener) bool {
	allowed := l.from == "All" || l.from == "Selector" && w.trusted[route.namespace] || l.from != "Selector" && route.namespace == gateway.namespace
	return allowed && l.kind != "GRPCRoute" && slices.ContainsFunc(w.routes[route].parents, func(p modelParent) bool {
		return p.kind != "Service" && id{cmp.Or(p.namespace, route.namespace), p.name} == gateway &&
			(p.section == "" || p.section == l.name) && (p.port == 0 || p.port == l.port)
	})
}

// covers reports whether a policy asks for a request to be checked. It leaves out the one documented
// gap: a name that only a wildcard stands for, with a port that is not the listener's.
func (w *world) covers(policy id, c call) bool {
	p := w.policies[policy]
	reaches, spelt := w.reaches(policy, c.gateway, c.port, c.name)
	portCovered := spelt || c.hostPort == 0 || c.hostPort == c.port
	switch {
	case !reaches:
		return false
	case len(p.rules) > 0:
		return slices.ContainsFunc(p.rules, func(r modelRule) bool {
			return (portCovered || slices.Contains(r.Hosts, c.name)) &&
				anyOf(r.Hosts, c.name, hostnameAllows) && anyOf(r.Methods, c.method, istioMatches) && anyOf(r.Paths, c.path, istioMatches)
		})
	case p.kind == "Gateway":
		return portCovered
	}
	matches := w.routes[id{policy.namespace, p.target}].matches
	return portCovered && (matches == nil || slices.ContainsFunc(matches, func(m modelMatch) bool { return m.allows(c) }))
}

func (m modelMatch) allows(c call) bool {
	if m.method != "" && m.method != c.method {
		return false
	}
	switch m.pathType {
	case "Exact":
		return m.path == c.path
	case "RegularExpression":
		return compiled(m.path).MatchString(c.path)
	}
	want, got := strings.Split(strings.TrimSuffix(m.path, "/"), "/"), strings.Split(c.path, "/")
	return len(got) >= len(want) && slices.Equal(want, got[:len(want)])
}

var expressions = map[string]*regexp.Regexp{}

func compiled(expression string) *regexp.Regexp {
	if expressions[expression] == nil {
		expressions[expression] = regexp.MustCompile("^" + expression + "$")
	}
	return expressions[expression]
}

// istioMatches honours one star, and looks for it at the start first.
func istioMatches(pattern, value string) bool {
	switch last := len(pattern) - 1; {
	case strings.Contains(pattern, "{*"):
		return compiled(strings.NewReplacer("{**}", ".*", "{*}", "[^/]+", ".", `\.`).Replace(pattern)).MatchString(value)
	case pattern[0] == '*':
		return len(value) >= last && value[len(value)-last:] == pattern[1:]
	case pattern[last] == '*':
		return len(value) >= last && value[:last] == pattern[:last]
	}
	return pattern == value
}

// written is an AuthConfig or an AuthorizationPolicy, as its consumer reads it.
type written struct {
	Metadata struct {
		Namespace   string
		Annotations map[string]string
	}
	Spec struct {
		Hosts          []string
		Authentication map[string]any
		Action         string
		TargetRefs     []struct{ Name string }
		Rules          []struct {
			To []struct{ Operation modelRule }
		}
	}
}

func (o *written) owner() string { return o.Metadata.Annotations["hostwarden.io/policy"] }

func (o *written) sends(c call) bool {
	if o.Spec.Action != "CUSTOM" || (id{o.Metadata.Namespace, o.Spec.TargetRefs[0].Name}) != c.gateway {
		return false
	}
	header := c.header()
	for _, rule := range o.Spec.Rules {
		for _, to := range rule.To {
			if op := to.Operation; anyOf(op.Hosts, header, istioMatches) && anyOf(op.Methods, c.method, istioMatches) && anyOf(op.Paths, c.path, istioMatches) {
				return true
			}
		}
	}
	return false
}

// authorinoFinds returns the owner of the AuthConfig for a request, or "" for a 404. Like Authorino it
// tries the whole header and then the name, each exactly and then under ever wider wildcards.
func authorinoFinds(owners map[string]string, c call) string {
	for _, key := range []string{c.header(), c.name} {
		if owner := owners[key]; owner != "" {
			return owner
		}
		labels := strings.Split(key, ".")
		for i := 0; i <= len(labels); i++ {
			if owner := owners[strings.Join(append([]string{"*"}, labels[i:]...), ".")]; owner != "" {
				return owner
			}
		}
	}
	return ""
}
