package hosts

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

// Cluster is what the rules read beside the holders. It answers from memory, since the ledger's writer asks.
type Cluster interface {
	// Grant says whether the grants let a namespace use a host, and split it with others.
	Grant(host, namespace string) (allowed, shared bool)
	// Listeners returns those of a parent, or nil.
	Listeners(parent Parent) *index.Gateway
	// Namespace returns a bare one in place of one that is not known.
	Namespace(name string) (ns *index.Namespace, known bool)
	// Enforced reports whether a namespace is not known to be one of --warn-namespaces.
	Enforced(namespace string) bool
	// Index has the objects of every kind. Of one that is not enforced, it need find only wildcards and heirs.
	Index() Index
}

// Rules says which objects compete for hosts.
type Rules struct {
	// Kinds are those that are enforced. Nil stands for all.
	Kinds   []Kind
	Classes Classes
	// Gateways gives the class of each Gateway, by "namespace/name", that a Contour serves.
	Gateways map[string]string
	// ContoursOnly gives no keys to the Ingresses and routes that none of those Contours serves.
	ContoursOnly bool
	// Platform are the namespaces whose listeners, ACME solvers and redirects may be for any host.
	Platform []string
	// RouteDomains are those of OpenShift's routers.
	RouteDomains []string
	Cluster      Cluster
}

// Requires reports whether an enforced kind must be readable. The job goes on without one that only ContoursOnly brings in.
func (r Rules) Requires(kind Kind) bool { return !r.ContoursOnly || kind == HTTPProxy }

// Enforces reports whether the objects of a kind can hold keys.
func (r Rules) Enforces(kind Kind) bool {
	return slices.Contains(r.Kinds, kind) || r.Kinds == nil && !kind.Describe().NeverHolds
}

// Guards reports whether an object's hosts are kept unique. Any other object needs only its grants.
func (r Rules) Guards(o *Object) bool {
	return r.Enforces(o.Kind) && (!r.ContoursOnly || r.groups(o) != nil)
}

// Outside reports whether the grants keep a host from an object.
func (r Rules) Outside(o *Object, host string) bool {
	allowed, _ := r.Cluster.Grant(host, o.Namespace)
	return !allowed && !r.isGenerated(o, host)
}

func (r Rules) shares(host, namespace string) bool {
	_, shared := r.Cluster.Grant(host, namespace)
	return shared
}

// bothExclusive reports whether Contour would serve neither of two objects that have one key.
func bothExclusive(a, b *Object) bool { return a.Kind == b.Kind && a.Kind.Describe().Exclusive }

// clash reports whether two objects may not both have a key for a host, short of a handover.
func (r Rules) clash(a, b *Object, host string) bool {
	switch {
	case a.SameName(b): // only one of the two can exist at a time
		return false
	case bothExclusive(a, b):
		return true
	case a.Namespace == b.Namespace:
		return false
	}
	return !r.shares(host, a.Namespace) || !r.shares(host, b.Namespace)
}

// IsRival reports whether an object has a key, and so stands in the way of a request unless it hands over. One that is
// outside its grant keeps out nobody who is not, unless Contour would then serve neither.
func (r Rules) IsRival(want Want, other *Object, key Key) bool {
	o := want.Object
	if !r.clash(o, other, key.Host) || !r.Has(other, key) || want.Lenient && !r.Cluster.Enforced(other.Namespace) {
		return false
	}
	return want.Strict || bothExclusive(o, other) || !r.Outside(other, key.Host) || r.Outside(o, key.Host)
}

// HandsOver reports whether a holder lets a taker have its hosts too. Within a namespace either may name
// the other, so that a rollback works. Across namespaces it is for the holder to say.
func HandsOver(holder, taker *Object) bool {
	return holder.Handover == taker.ID() || holder.Namespace == taker.Namespace && taker.Handover == holder.ID()
}

// allHandOver reports whether the holders of a key are one party, of which each lets a taker have the key too.
func allHandOver(holders []*Object, taker *Object) bool {
	exclusive := 0
	for _, holder := range holders {
		if holder.Kind.Describe().Exclusive {
			exclusive++
		}
		if !HandsOver(holder, taker) || holder.Namespace != holders[0].Namespace {
			return false
		}
	}
	return exclusive <= 1
}

// Judge decides whether a request may have its keys beside the stored objects.
func (r Rules) Judge(want Want, stored Index) Outcome {
	finder := r.rivalFinder(stored, want.Object, want.Keys)
	var outcome Outcome
	var candidates []*Object
	for i, key := range want.Keys {
		if i == 0 || key.Host != want.Keys[i-1].Host {
			candidates = finder.Find(key.Host)
		}
		var rivals []*Object
		for _, other := range candidates {
			if r.IsRival(want, other, key) {
				rivals = append(rivals, other)
			}
		}
		slices.SortFunc(rivals, OldestFirst)
		switch {
		case len(rivals) == 0:
		case allHandOver(rivals, want.Object):
			outcome = Outcome{Key: key, Partner: rivals[0]}
		default:
			return Outcome{Key: key, Holders: rivals}
		}
	}
	return outcome
}

// Duplicates returns, for each key of a host, those of its stored holders that clash with another,
// oldest first. It takes time in step with the holders, of which one namespace may have thousands.
func (r Rules) Duplicates(host string, holders []*Object) map[Key][]*Object {
	mayClash := func(o *Object) bool {
		return o != holders[0] && (o.Namespace != holders[0].Namespace || o.Kind.Describe().Exclusive)
	}
	if !slices.ContainsFunc(holders, mayClash) {
		return nil
	}
	byKey := map[Key][]*Object{}
	for _, o := range holders {
		for _, key := range r.KeysFor(o, host) {
			byKey[key] = append(byKey[key], o)
		}
	}
	for key, group := range byKey {
		byKey[key] = r.clashing(host, group)
		slices.SortFunc(byKey[key], OldestFirst)
		if len(byKey[key]) < 2 {
			delete(byKey, key)
		}
	}
	return byKey
}

// clashing returns those holders of one key that clash with another, or else fewer than two.
func (r Rules) clashing(host string, holders []*Object) []*Object {
	namespaces, allShare := map[string]bool{}, true
	for _, o := range holders {
		if !namespaces[o.Namespace] {
			namespaces[o.Namespace] = true
			allShare = allShare && r.shares(host, o.Namespace)
		}
	}
	if len(namespaces) > 1 && !allShare {
		return holders
	}
	return slices.DeleteFunc(holders, func(o *Object) bool { return !o.Kind.Describe().Exclusive })
}

// InHandover reports whether all but one of a key's duplicates hand the key over to that one.
func InHandover(duplicates []*Object) bool {
	// The taker is the first, or else the first hands over to it.
	for i, taker := range duplicates {
		mayBeTaker := i == 0 || HandsOver(duplicates[0], taker)
		if mayBeTaker && allHandOver(slices.Delete(slices.Clone(duplicates), i, i+1), taker) {
			return true
		}
	}
	return false
}

// DescribeDuplicate says, of one of a key's duplicates, with whom it shares the key.
func (r Rules) DescribeDuplicate(o *Object, key Key, duplicates []*Object) string {
	rivals := slices.DeleteFunc(slices.Clone(duplicates), func(other *Object) bool { return !r.clash(o, other, key.Host) })
	if len(rivals) > 0 && InHandover(duplicates) {
		return key.HandedOver(o, rivals[0])
	}
	return r.SharedWith(key, o, rivals)
}
