package auth

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Affected is what must be looked at again after a change. In the methods that return one, before is
// nil for a new object and after for a deleted one.
type Affected struct {
	// Own are the policies that may now leave something open, and Others those that share hosts with them.
	Own, Others []types.NamespacedName
	// Gateways are those whose EnvoyFilter may change.
	Gateways []types.NamespacedName
}

func names(policies []*index.AuthPolicy) []types.NamespacedName {
	return lists.Map(policies, (*index.AuthPolicy).NamespacedName)
}

func present[T any](before, after *T) []*T {
	return lists.Where([]*T{before, after}, func(obj *T) bool { return obj != nil })
}

func (a *Affected) add(other Affected) {
	a.Own, a.Others, a.Gateways = append(a.Own, other.Own...), append(a.Others, other.Others...), append(a.Gateways, other.Gateways...)
}

// Around returns the policies that claim one of the hosts, a wildcard over one, or a host under one.
func (r *Resolver) Around(hosts []string) []types.NamespacedName {
	var keys []string
	for _, host := range hosts {
		keys = append(keys, lists.Map(generated.LookupOrder(host), routing.HostKey)...)
		if index.IsWildcard(host) {
			keys = append(keys, routing.UnderKey(host), routing.HostKey(strings.TrimPrefix(host, "*.")))
		}
	}
	var found []types.NamespacedName
	for _, key := range lists.Set(keys) {
		found = append(found, names(r.Policies.Find(key))...)
		for _, config := range r.AuthConfigs.Find(key) {
			if config.Owner.Name != "" {
				found = append(found, config.Owner)
			}
		}
	}
	return found
}

// including returns some policies as Own, and those around their hosts as Others.
func (r *Resolver) including(policies []*index.AuthPolicy) Affected {
	var hosts []string
	for _, p := range policies {
		hosts = append(hosts, recordedHosts(p)...)
	}
	return Affected{Own: names(policies), Others: r.Around(lists.Set(hosts))}
}

// ByPolicy is for a change of an AuthPolicy, or of its status.
func (r *Resolver) ByPolicy(before, after *index.AuthPolicy) Affected {
	p := cmp.Or(after, before)
	statusAlone := before != nil && after != nil && sameSpec(&before.Meta, &after.Meta, before.Generation, after.Generation)
	if statusAlone && SameForOthers(before.Status, after.Status) {
		return Affected{Others: []types.NamespacedName{p.NamespacedName()}}
	}
	a := r.including(present(before, after))
	if statusAlone {
		a.Own, a.Others = nil, append(a.Others, a.Own...)
	}
	a.Others = append(a.Others, names(r.Policies.Find(conflictKey(p.ID())))...)
	for _, p := range present(before, after) {
		for _, ref := range targetsOf(p) {
			a.Others = append(a.Others, names(r.Policies.Find(targetKey(p.Namespace, ref)))...)
			if ref.Kind == index.GatewayKind {
				a.Others = append(a.Others, names(r.onListenerSets(types.NamespacedName{Namespace: p.Namespace, Name: ref.Name}))...)
			}
		}
		a.Gateways = append(a.Gateways, r.gatewaysOf(p)...)
		for _, s := range p.Status.Shadows {
			namespace, name, _ := strings.Cut(s.Policy, "/")
			a.Others = append(a.Others, types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
	a.Others = append(a.Others, r.invalidOn(a.Gateways)...)
	return a
}

// SameForOthers reports whether a change of a status means nothing to other policies.
func SameForOthers(a, b index.AuthPolicyStatus) bool {
	a.Conditions, a.Ancestors, a.ConflictsWith, b.Conditions, b.Ancestors, b.ConflictsWith = nil, nil, nil, nil, nil, nil
	return sameJSON(a, b)
}

func sameSpec(a, b *index.Meta, generationA, generationB int64) bool {
	return a.UID == b.UID && generationA == generationB
}

// ByRoute is for a change of an HTTPRoute or a GRPCRoute.
func (r *Resolver) ByRoute(before, after *index.Route) Affected {
	if before != nil && after != nil && sameSpec(&before.Meta, &after.Meta, before.Generation, after.Generation) && before.Public == after.Public {
		return Affected{}
	}
	a := r.including(r.Policies.Find(cmp.Or(after, before).String()))
	for _, route := range present(before, after) {
		hosts := route.Hosts
		a.Gateways = append(a.Gateways, r.ParentsOf(route)...)
		if slices.Contains(hosts, index.AnyHost) {
			hosts = nil
			for _, name := range r.ParentsOf(route) {
				if g := r.Gateway(name); g != nil {
					hosts = append(hosts, routing.ListenerHosts(g.Parents()...)...)
				}
			}
		}
		a.Others = append(a.Others, r.Around(hosts)...)
	}
	a.Others = append(a.Others, r.invalidOn(a.Gateways)...)
	return a
}

// invalidOn returns the policies that are not valid, and whose target names one of some Gateways.
func (r *Resolver) invalidOn(gateways []types.NamespacedName) []types.NamespacedName {
	return names(lists.Where(r.Policies.Find(invalidKey), func(p *index.AuthPolicy) bool {
		return slices.ContainsFunc(r.gatewaysOf(p), func(name types.NamespacedName) bool { return slices.Contains(gateways, name) })
	}))
}

// gatewaysOf returns those that a policy's target, past or present, is or names.
func (r *Resolver) gatewaysOf(p *index.AuthPolicy) (gateways []types.NamespacedName) {
	for _, ref := range targetsOf(p) {
		if route := r.Route(ref.Kind, p.Namespace, ref.Name); route != nil {
			gateways = append(gateways, r.ParentsOf(route)...)
		} else if ref.Kind == index.GatewayKind {
			gateways = append(gateways, types.NamespacedName{Namespace: p.Namespace, Name: ref.Name})
		}
	}
	return gateways
}

// ByGatewayClass is for a change of a GatewayClass.
func (r *Resolver) ByGatewayClass(before, after *index.GatewayClass) (a Affected) {
	if before != nil && after != nil && before.Controller == after.Controller {
		return a
	}
	for _, g := range r.Gateways.Find(routing.ClassKey(cmp.Or(after, before).Name)) {
		a.Others = append(a.Others, names(r.onGateway(g.NamespacedName()))...)
	}
	return a
}

// ByGateway is for a change of a Gateway or a ListenerSet.
func (r *Resolver) ByGateway(before, after *index.Gateway) Affected {
	if before != nil && after != nil && sameSpec(&before.Meta, &after.Meta, before.Generation, after.Generation) &&
		before.PodsLabelled == after.PodsLabelled {
		return Affected{}
	}
	var a Affected
	var policies []*index.AuthPolicy
	for _, changed := range present(before, after) {
		if changed.Parent.Name != "" {
			policies = append(policies, r.onRoutes(routing.ParentKey(index.ListenerSetKind, changed.NamespacedName()))...)
		}
		a.Gateways = append(a.Gateways, cmp.Or(changed.Parent, changed.NamespacedName()))
	}
	// A ListenerSet can repeat another's listener, or have one that any policy on its Gateway cuts off.
	for _, name := range lists.Names(a.Gateways) {
		policies = append(policies, r.onGateway(name)...)
	}
	a.add(r.including(policies))
	return a
}

// onGateway returns the policies of a Gateway, of its routes, and of those of its ListenerSets.
func (o Objects) onGateway(name types.NamespacedName) []*index.AuthPolicy {
	own := o.Policies.Find(gatewayKey(name.Namespace, name.Name))
	return slices.Concat(own, o.onRoutes(routing.ParentKey(index.GatewayKind, name)), o.onListenerSets(name))
}

func (o Objects) onListenerSets(gateway types.NamespacedName) (policies []*index.AuthPolicy) {
	for _, set := range o.ListenerSets.Find(routing.ParentKey(index.GatewayKind, gateway)) {
		policies = append(policies, o.onRoutes(routing.ParentKey(index.ListenerSetKind, set.NamespacedName()))...)
	}
	return policies
}

// ByNamespace is for a change of a Namespace.
func (r *Resolver) ByNamespace(before, after *index.Namespace) Affected {
	if before != nil && after != nil && maps.Equal(before.Labels, after.Labels) {
		return Affected{}
	}
	key := routing.NamespaceKey(cmp.Or(after, before).Name)
	a := r.including(r.Policies.Find(key))
	for _, route := range r.Routes(key) {
		a.add(r.ByRoute(nil, route))
	}
	for _, set := range r.ListenerSets.Find(key) {
		a.add(r.ByGateway(nil, set))
	}
	return a
}

// ByGrant is for a change of a DomainGrant.
func (r *Resolver) ByGrant(before, after *domains.Grant) Affected {
	var hosts []string
	for _, grant := range present(before, after) {
		hosts = append(hosts, strings.TrimSuffix("*."+grant.Domain, "."))
	}
	return Affected{Own: r.Around(hosts)}
}

func sameConfigForOthers(a, b *generated.AuthConfig) bool {
	sameHosts := slices.Equal(a.HostNames(), b.HostNames()) && slices.Equal(a.Notes.Shared, b.Notes.Shared)
	return a.UID == b.UID && a.Owner == b.Owner && a.Broken() == b.Broken() && sameHosts
}

// ByAuthConfig is for a change of an AuthConfig, ours or not.
func (r *Resolver) ByAuthConfig(before, after *generated.AuthConfig) Affected {
	var a Affected
	for _, config := range present(before, after) {
		a.add(r.byObject(&config.Header))
		hosts := []string(config.Notes.Contested)
		if before == nil || after == nil || !sameConfigForOthers(before, after) {
			hosts = slices.Concat(config.MayStillHave(), config.Hosts)
			// The policies that a Gateway's policy overrides rely on its scheme, also on hosts that it could not have.
			if owner := r.ownerOf(config); owner != nil && config.Broken() {
				hosts = append(hosts, recordedHosts(owner)...)
			}
		}
		a.Others = append(a.Others, r.Around(hosts)...)
	}
	// Authorino's reports are no reason to hurry.
	if before != nil && after != nil && before.Generation == after.Generation || before == nil {
		a.Own, a.Others = nil, append(a.Others, a.Own...)
	}
	return a
}

// ByAuthorizationPolicy is for a change of an AuthorizationPolicy, ours or not.
func (r *Resolver) ByAuthorizationPolicy(before, after *generated.AuthorizationPolicy) Affected {
	var a Affected
	for _, policy := range present(before, after) {
		a.add(r.byObject(&policy.Header))
		for _, host := range policy.Notes.Own {
			for _, config := range r.Listing(host) {
				a.Others = append(a.Others, r.byObject(&config.Header).Own...)
			}
		}
		if policy.Owner.Name != "" {
			a.Gateways = append(a.Gateways, policy.Gateway())
		} else if policy.IsCustom() {
			for _, filter := range r.EnvoyFilters.Find(generated.FilteredKey) {
				a.Gateways = append(a.Gateways, filter.Gateway())
			}
		}
	}
	if before == nil {
		a.Own, a.Others = nil, append(a.Others, a.Own...)
	}
	return a
}

// byObject allows for a foreign object that has had the name that a policy needs.
func (r *Resolver) byObject(h *generated.Header) Affected {
	if h.Owner.Name != "" {
		return Affected{Own: []types.NamespacedName{h.Owner}}
	}
	return Affected{Others: names(r.Policies.Find(ReasonKey(index.Enforced, index.ReasonNameTaken)))}
}

// ByEnvoyFilter is for a change of an EnvoyFilter, ours or not.
func (r *Resolver) ByEnvoyFilter(before, after *generated.EnvoyFilter) Affected {
	var a Affected
	for _, filter := range present(before, after) {
		for _, g := range r.Gateways.Find(routing.NamespaceKey(filter.Namespace)) {
			if generated.FilterName(g.Name) == filter.Name {
				a.Gateways = append(a.Gateways, g.NamespacedName())
			}
		}
		if name := filter.Gateway(); name.Name != "" {
			a.Gateways = append(a.Gateways, name)
		}
	}
	if before != nil && after != nil && before.Ours() == after.Ours() && before.MakesHostsPlain() == after.MakesHostsPlain() {
		a.Others = r.Around(generated.ChangedHosts(before, after))
		return a
	}
	for _, name := range lists.Names(a.Gateways) {
		key := generated.WildcardKey(name)
		if r.Options.GatewayFilter {
			key = generated.GatewayKey(name)
		}
		for _, policy := range r.AuthorizationPolicies.Find(key) {
			a.Others = append(a.Others, policy.Owner)
		}
	}
	return a
}
