package authpolicies

import (
	"context"
	"maps"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// view is the part of the cluster that one review needs. It costs in step with the writer's own namespace.
type view struct {
	auth.Objects
	caches *caches
}

func (c *caches) newView() view {
	v := view{auth.NewObjects(), c}
	each(c.classes.lister.List(), v.PutClass)
	v.ForeignChecks = c.generated[generated.Check].lister.ByIndex(byForeign, byForeign)
	return v
}

func (c *caches) viewFor(ctx context.Context, p *index.AuthPolicy) (view, error) {
	live, v := c.readTargets(ctx, auth.Targets(p)...), c.newView()
	if p.Spec.TargetRef.Kind == index.GatewayKind {
		// It may take any route there from its policy.
		all := c.objects(c.listRoutes(), c.policies.list())
		v.Objects.Objects, v.Policies = all.Objects, all.Policies
	}
	v.addNamespace(p.Namespace)
	for ref := range live.found.Parents {
		v.addGateway(ref)
	}
	for _, route := range live.found.Routes {
		v.addNamesakes(route)
	}
	maps.Copy(v.Routes, live.found.Routes)
	maps.Copy(v.Parents, live.found.Parents)
	maps.Copy(v.Namespaces, live.found.Namespaces)
	for ref := range live.missing {
		delete(v.Routes, ref)
		delete(v.Parents, ref)
	}
	return v, live.err
}

// addNamespace adds a namespace's policies with their targets, which is what its room goes to.
func (v view) addNamespace(name string) {
	for _, p := range v.caches.policies.lister.ByIndex(byNamespace, name) {
		v.PutPolicy(p)
		for _, target := range auth.Targets(p) {
			if routes := v.caches.routes[target.Kind]; routes != nil {
				each([]*index.Route{routes.lister.Get(target.Namespace, target.Name)}, v.addRoute)
			} else {
				v.addGateway(target)
			}
		}
	}
}

// addNamesakes adds the routes that may have one of a route's hosts and the name of one of its rules, with their policies.
func (v view) addNamesakes(route *index.Route) {
	hosts := index.HostsOf(route.Hosts)
	for _, name := range ownRuleNames(route) {
		for kind, routes := range v.caches.routes {
			for _, other := range routes.lister.ByIndex(byRuleName, name) {
				if slices.ContainsFunc(other.Hosts, hosts.Overlaps) {
					v.addRoute(other)
					v.addPolicies(routing.RefTo(kind, other.NamespacedName()))
				}
			}
		}
	}
}

func (v view) addPolicies(target routing.Ref) {
	each(v.caches.policies.lister.ByIndex(byTarget, target.String()), v.PutPolicy)
}

func (v view) addRoute(route *index.Route) {
	v.PutRoute(route)
	v.addLabels(route.Namespace)
	for _, parent := range route.Parents {
		v.addGateway(routing.RefTo(index.GatewayKind, parent.Gateway))
	}
	for _, parent := range route.ListenerSets {
		if set := v.caches.parents[index.ListenerSetKind].lister.Get(parent.Gateway.Namespace, parent.Gateway.Name); set != nil {
			v.addGateway(routing.RefTo(index.GatewayKind, set.Parent))
		}
	}
}

// addGateway adds one with its ListenerSets and its own policies. It passes over a reference to anything else.
func (v view) addGateway(ref routing.Ref) {
	if ref.Kind != index.GatewayKind || v.Parents[ref] != nil {
		return
	}
	v.addPolicies(ref)
	g := v.caches.parents[index.GatewayKind].lister.Get(ref.Namespace, ref.Name)
	if g == nil {
		return
	}
	v.PutParent(g)
	for _, set := range v.caches.parents[index.ListenerSetKind].lister.ByIndex(byParent, g.ID()) {
		v.PutParent(set)
		v.addLabels(set.Namespace)
	}
}

func (v view) addLabels(namespace string) {
	each([]*index.Namespace{v.caches.namespaces.lister.Get("", namespace)}, v.PutNamespace)
}
