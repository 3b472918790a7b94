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

// stake is what an object's hosts are to it in one group.
type stake int

const (
	// none: the hosts are not our matter there.
	none stake = iota
	// uses: the object needs the grants for the hosts, and holds nothing.
	uses
	// holds: the object needs the grants, and has a key for each host.
	holds
)

// providesOnly reports whether an object serves no content, and only prepares hosts for others: it is a
// listener, an ACME solver or a plain redirect.
func (o *Object) providesOnly() bool { return o.solvesOrRedirects || o.Kind.Describe().Listens }

func (r Rules) isPlatforms(o *Object) bool {
	return slices.Contains(r.Platform, o.Namespace) && o.providesOnly()
}

// inClass returns the group of a class, as a key without a host.
func (r Rules) inClass(o *Object, class string) (Key, stake) {
	unguarded := r.ContoursOnly && !r.Classes.serves(class) && !o.Kind.Describe().Exclusive
	if unguarded || r.isPlatforms(o) {
		return Key{}, none
	}
	return Key{Classes: r.Classes.group(class)}, holds
}

// onParent is inClass for a parent.
func (r Rules) onParent(o *Object, parent Parent) (Key, stake) {
	if class, isClass := parent.Class(); isClass {
		return r.inClass(o, class)
	}
	parent = r.gatewayOf(parent)
	kind, namespace, name := parent.Split()
	class, served := r.Gateways[namespace+"/"+name]
	isGateway := Kind(kind) == Gateway
	group := Key{Parent: parent}
	switch {
	case r.isPlatforms(o):
		return Key{}, none
	case isGateway && served:
		group = Key{Classes: r.Classes.group(class)}
	case r.ContoursOnly:
		return Key{}, none
	case r.Classes.clusterWide: // any team can have a Gateway, which must give it no say over the whole cluster
		return Key{}, holds
	}
	if isGateway && namespace == o.Namespace && o.providesOnly() {
		return group, uses
	}
	return group, holds
}

// groups returns, as keys without a host, where an object has at least some stake in the hosts that it names.
func (r Rules) groups(o *Object, least stake) []Key {
	var groups []Key
	add := func(group Key, s stake) {
		if s >= least && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	if o.Kind.Describe().InClass {
		add(r.inClass(o, o.Class))
	}
	for _, parent := range r.parents(o) {
		add(r.onParent(o, parent))
	}
	return groups
}

// inheriting is onParent for a host that a route gets from a listener. A wildcard is not held, since it is only what
// other routes leave over. Nor is a host against the grants, or an edit of a listener could lock its owner out.
func (r Rules) inheriting(o *Object, host string, parent Parent) (Key, stake) {
	group, s := r.onParent(o, parent)
	if allowed, _ := r.Cluster.Grant(host, o.Namespace); !allowed || index.IsWildcard(host) {
		s = min(s, uses)
	}
	return group, s
}

// keys returns, sorted, the hosts and groups in which an object has at least some stake.
func (r Rules) keys(o *Object, least stake) []Key {
	if o == nil {
		return nil
	}
	var keys []Key
	groups := r.groups(o, least)
	for _, host := range o.Hosts {
		for _, key := range groups {
			key.Host = host
			keys = append(keys, key)
		}
	}
	for host, parent := range r.inherited(o, "", "") {
		if key, s := r.inheriting(o, host, parent); s >= least {
			key.Host = host
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return slices.Compact(keys)
}

// Keys returns the keys that an object holds, sorted. Nil has none.
func (r Rules) Keys(o *Object) []Key { return r.keys(o, holds) }

// KeysFor returns those keys of an object that are for one host.
func (r Rules) KeysFor(o *Object, host string) []Key {
	var keys []Key
	if o.HasHost(host) {
		keys = r.groups(o, holds)
	}
	for _, parent := range r.inherited(o, "", host) {
		if group, s := r.inheriting(o, host, parent); s == holds && !slices.Contains(keys, group) {
			keys = append(keys, group)
		}
	}
	for i := range keys {
		keys[i].Host = host
	}
	return keys
}

// Has reports whether an object, which may be nil, has a key.
func (r Rules) Has(o *Object, key Key) bool {
	return o != nil && slices.Contains(r.KeysFor(o, key.Host), key)
}

// Gained returns, sorted, the keys that an object has and its old self, which may be nil, has not.
func (r Rules) Gained(old, o *Object) []Key { return without(r.Keys(o), r.Keys(old)) }

// without removes from some keys those that are among others, which are sorted.
func without(keys, others []Key) []Key {
	return slices.DeleteFunc(keys, func(key Key) bool {
		_, found := slices.BinarySearchFunc(others, key, Key.Compare)
		return found
	})
}
