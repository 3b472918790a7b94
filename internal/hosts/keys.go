package hosts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

// Key is a host in one group: what belongs to one namespace.
type Key struct {
	Host string
	// Classes names the classes of one Contour. Parent is set in its place for a Gateway that no Contour
	// serves. Both are empty when hosts are unique across the cluster.
	Classes string
	Parent  Parent
}

// String names the key as messages do.
func (k Key) String() string {
	switch {
	case k.Parent != "":
		return fmt.Sprintf("host %q on %s", k.Host, k.Parent)
	case k.Classes != "":
		return fmt.Sprintf("host %q in class %q", k.Host, k.Classes)
	}
	return fmt.Sprintf("host %q", k.Host)
}

// Of is String for a message about an object. An Ingress with no class may be any controller's, and is only taken for Contour's.
func (k Key) Of(o *Object) string {
	if o.Kind == Ingress && o.Class == "" && k.Parent == "" {
		return fmt.Sprintf("host %q, with no class,", k.Host)
	}
	return k.String()
}

// Compare orders keys by host first.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Host, other.Host), cmp.Compare(k.Parent, other.Parent), cmp.Compare(k.Classes, other.Classes))
}

// OfKeys returns the hosts of some sorted keys, once each.
func OfKeys(keys []Key) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Host
	}
	return slices.Compact(names)
}

// providesOnly reports whether an object serves no content, and only prepares hosts for others: it is a
// listener, an ACME solver or a plain redirect.
func (o *Object) providesOnly() bool { return o.solvesOrRedirects || o.Kind.Describe().Listens }

func (r Rules) isPlatforms(o *Object) bool {
	return slices.Contains(r.Platform, o.Namespace) && o.providesOnly()
}

// MayBePlatforms reports whether an object is the platform's, or is a Gateway that nothing tells from the platform's.
func (r Rules) MayBePlatforms(o *Object) bool {
	isGateway := o.Kind == Gateway || o.Kind == IstioGateway
	return r.isPlatforms(o) || isGateway && len(r.Platform) == 0 && !r.Enforces(o.Kind)
}

// PlatformHint ends a refusal by the grants, and is empty for most objects.
func (r Rules) PlatformHint(o *Object) string {
	if !r.MayBePlatforms(o) {
		return ""
	}
	return "; if this Gateway is the platform's, name its namespace in --platform-namespaces"
}

// inClass returns the group of a class, as a key without a host, and whether an object holds its hosts there.
func (r Rules) inClass(o *Object, class string) (group Key, holds bool) {
	return Key{Classes: r.Classes.group(class)}, !r.ContoursOnly || r.Classes.serves(class) || o.Kind.Describe().Exclusive
}

// onParent is inClass for a parent to which gatewayOf has led.
func (r Rules) onParent(o *Object, parent Parent) (group Key, holds bool) {
	if class, isClass := parent.Class(); isClass {
		return r.inClass(o, class)
	}
	kind, namespace, name := parent.Split()
	class, served := r.Gateways[namespace+"/"+name]
	isGateway := Kind(kind) == Gateway
	preparesOwn := isGateway && namespace == o.Namespace && o.providesOnly()
	switch {
	case isGateway && served:
		return Key{Classes: r.Classes.group(class)}, !preparesOwn
	case r.ContoursOnly:
		return Key{}, false
	case r.Classes.clusterWide: // any team can have a Gateway, which must give it no say over the whole cluster
		return Key{}, true
	}
	return Key{Parent: parent}, !preparesOwn
}

func (r Rules) mayHold(o *Object) bool { return o != nil && r.Enforces(o.Kind) && !r.isPlatforms(o) }

// groups returns, sorted and as keys without a host, where an object holds the hosts that it names.
func (r Rules) groups(o *Object) (groups []Key) {
	if !r.mayHold(o) {
		return nil
	}
	if group, holds := r.inClass(o, o.Class); holds && o.Kind.Describe().InClass {
		groups = append(groups, group)
	}
	for _, parent := range r.parents(o) {
		parent = r.gatewayOf(o, parent)
		// The name of Istio's server does not say whether it is a Gateway's or a ListenerSet's, so a VirtualService has both.
		isGuess := o.Kind == VirtualService && parent.isListenerSet()
		if group, holds := r.onParent(o, parent); holds && !isGuess {
			groups = append(groups, group)
		}
	}
	slices.SortFunc(groups, Key.Compare)
	return slices.Compact(groups)
}

// Keys returns the keys that an object holds, sorted. Nil has none.
func (r Rules) Keys(o *Object) []Key {
	if o == nil {
		return nil
	}
	return r.keys(o, o.AllHosts(), "")
}

// KeysFor returns those keys of an object that are for one host.
func (r Rules) KeysFor(o *Object, host string) []Key {
	if o.HasHost(host) {
		return r.keys(o, []string{host}, host)
	}
	return r.keys(o, nil, host)
}

// keys returns those for some named hosts, and for what an object gets beside them: only one host, unless that is "".
func (r Rules) keys(o *Object, named []string, only string) (keys []Key) {
	groups := r.groups(o)
	if groups == nil {
		return nil
	}
	for _, key := range groups {
		for _, key.Host = range named {
			keys = append(keys, key)
		}
		for _, key.Host = range o.borrowed() {
			has := func(server *Object) bool { return r.Has(server, key) }
			if cmp.Or(only, key.Host) == key.Host && slices.ContainsFunc(r.servers(o, key.Host), has) {
				keys = append(keys, key)
			}
		}
	}
	// A listener's wildcard is not held, since it is only what other routes leave over. Nor is a host against the grants.
	for host, parent := range r.inherited(o, "", only) {
		key, holds := r.onParent(o, r.gatewayOf(o, parent))
		if holds && o.route != nil && !index.IsWildcard(host) && !r.Outside(o, host) {
			key.Host = host
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return slices.Compact(keys)
}

// Has reports whether an object, which may be nil, has a key.
func (r Rules) Has(o *Object, key Key) bool {
	return o != nil && slices.Contains(r.KeysFor(o, key.Host), key)
}

// Gained returns, sorted, the keys that an object has and its old self, which may be nil, has not.
// To have borrowed a wildcard gives no right to serve it.
func (r Rules) Gained(old, o *Object) []Key {
	nowNamed := func(key Key) bool { return contains(old.borrowed(), key.Host) && o.HasHost(key.Host) }
	return without(r.Keys(o), slices.DeleteFunc(r.Keys(old), nowNamed))
}

// without removes from some keys those that are among others, which are sorted.
func without(keys, others []Key) []Key {
	return slices.DeleteFunc(keys, func(key Key) bool {
		_, found := slices.BinarySearchFunc(others, key, Key.Compare)
		return found
	})
}
