package authgen

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// View is read access to the objects that generation starts from.
type View interface {
	// These return nil for an object that does not exist.
	Policy(namespace, name string) *index.AuthPolicy
	Route(namespace, name string) *index.Route
	Gateway(namespace, name string) *index.Gateway
	Namespace(name string) *index.Namespace

	// These look up a value of PolicyKeys, RouteKeys and GatewayKeys. They may lag behind the methods
	// above: what they return is only a candidate, and is read again by name. The slice is the caller's.
	Policies(key string) []*index.AuthPolicy
	Routes(key string) []*index.Route
	Gateways(key string) []*index.Gateway
}

// PolicyKeys is the index function for AuthPolicies.
func PolicyKeys(p *index.AuthPolicy) []string {
	keys := []string{namespaceKey(p.Namespace), targetKey(p.Namespace, p.Spec.TargetRef.Kind, p.Spec.TargetRef.Name)}
	for _, rule := range p.Spec.Rules {
		keys = append(keys, hostKeys(rule.Hosts)...)
	}
	if good := p.Status.LastGood; good != nil {
		keys = append(keys, targetKey(p.Namespace, good.TargetRef.Kind, good.TargetRef.Name))
		keys = append(keys, hostKeys(good.Hosts)...)
	}
	for _, older := range p.Status.ConflictsWith {
		keys = append(keys, conflictKey(older))
	}
	for _, condition := range []string{index.Accepted, index.Enforced} {
		keys = append(keys, ReasonKey(condition, p.Condition(condition).Reason))
	}
	return sortedSet(keys)
}

// RouteKeys is the index function for HTTPRoutes.
func RouteKeys(r *index.Route) []string {
	keys := hostKeys(r.Hosts)
	for _, parent := range r.Parents {
		keys = append(keys, parentKey(parent.Gateway))
		for _, host := range r.Hosts {
			if index.IsWildcard(host) {
				keys = append(keys, wildcardKey(parent.Gateway, host))
			}
		}
	}
	return sortedSet(keys)
}

// GatewayKeys is the index function for Gateways.
func GatewayKeys(g *index.Gateway) []string {
	var keys []string
	for _, l := range g.Listeners {
		keys = append(keys, hostKey(l.Host))
	}
	return sortedSet(keys)
}

// ReasonKey finds the policies whose condition has a reason.
func ReasonKey(condition, reason string) string { return condition + " " + reason }

func namespaceKey(name string) string               { return "namespace " + name }
func targetKey(namespace, kind, name string) string { return kind + " " + namespace + "/" + name }
func conflictKey(older string) string               { return "conflict " + older }
func parentKey(gateway types.NamespacedName) string { return "parent " + gateway.String() }
func hostKey(host string) string                    { return "host " + host }

// wildcardKey finds the routes that can take a host from a listener of one Gateway.
func wildcardKey(gateway types.NamespacedName, wildcard string) string {
	return parentKey(gateway) + " " + wildcard
}

func hostKeys(hosts []string) []string {
	keys := make([]string, len(hosts))
	for i, host := range hosts {
		keys[i] = hostKey(host)
	}
	return keys
}

// NameOf returns the namespace and name of an object.
func NameOf(m *index.Meta) types.NamespacedName {
	return types.NamespacedName{Namespace: m.Namespace, Name: m.Name}
}
