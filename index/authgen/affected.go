package authgen

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// OnRoute returns the policies that a change to a route affects at first hand.
func (g Generator) OnRoute(route *index.Route) []*index.AuthPolicy {
	return g.View.Policies(targetKey(route.Namespace, index.RouteKind, route.Name))
}

// OnGateway returns the policies that a change to a Gateway affects at first hand.
func (g Generator) OnGateway(gateway *index.Gateway) []*index.AuthPolicy {
	policies := g.View.Policies(targetKey(gateway.Namespace, index.GatewayKind, gateway.Name))
	for _, route := range g.View.Routes(parentKey(NameOf(&gateway.Meta))) {
		policies = append(policies, g.OnRoute(route)...)
	}
	return policies
}

// InNamespace returns the policies that a change to a namespace's labels affects at first hand.
func (g Generator) InNamespace(name string) []*index.AuthPolicy {
	return g.View.Policies(namespaceKey(name))
}

// Losers returns the policies whose status names a conflict with this one. They must hear of its
// deletion at once: by its next sync it may be back, and younger than they are.
func (g Generator) Losers(policy types.NamespacedName) []*index.AuthPolicy {
	return g.View.Policies(conflictKey(policy.String()))
}

// Dependents returns the policies that lose to this one, or that last said so. All are younger, so
// following them comes to an end.
func (g Generator) Dependents(r *Result) []*index.AuthPolicy {
	dependents := g.Losers(r.name)
	if r.Policy == nil {
		return dependents
	}
	if len(r.conflicts) == 0 || r.conflicts[0].host != "" {
		dependents = append(dependents, g.onTargetOf(r.Policy)...)
	}
	for _, host := range r.Hosts {
		dependents = append(dependents, g.mayClaim(host)...)
	}
	return slices.DeleteFunc(dependents, func(q *index.AuthPolicy) bool { return q.SameName(&r.Policy.Meta) || byAge(q, r.Policy) < 0 })
}
