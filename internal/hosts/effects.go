package hosts

import (
	"iter"
	"slices"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/domains"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Effect is what a write does to another object, which is stored.
type Effect struct {
	Object *Object
	// Uses are those that the object gains.
	Uses []domains.Use
	// Rivals clash with the object over Key, which it gains. Mostly there are none.
	Key    Key
	Rivals []*Object
}

// Effects judges, oldest first, the stored objects whose hosts depend on a write, as if they were written after it. So
// the order of two writes does not decide what is allowed. old may be nil.
func (r Rules) Effects(old, o *Object) iter.Seq[Effect] {
	return func(yield func(Effect) bool) {
		dependents := r.dependents(o)
		if dependents == nil {
			return
		}
		before, after := r, r
		before.Cluster, after.Cluster = assuming{r.Cluster, o, old}, assuming{r.Cluster, o, o}
		finder, duplicates := after.Finder(after.Cluster.Index()), map[string]map[Key][]*Object{}
		for _, d := range dependents {
			effect := Effect{Object: d, Uses: after.usesSince(before, d, d)}
			for _, key := range without(after.Keys(d), before.Keys(d)) {
				if _, known := duplicates[key.Host]; !known {
					duplicates[key.Host] = after.Duplicates(key.Host, finder.Find(key.Host))
				}
				isRival := func(other *Object) bool { return after.IsRival(Want{Object: d}, other, key) }
				if rivals := lists.Where(duplicates[key.Host][key], isRival); rivals != nil && !allHandOver(rivals, d) {
					effect.Key, effect.Rivals = key, rivals
					break
				}
			}
			if !yield(effect) {
				return
			}
		}
	}
}

// dependents returns the routes on an object's listeners, or the Ingresses that borrow its wildcards.
func (r Rules) dependents(o *Object) (found []*Object) {
	inheriting := r.Cluster.Index().Inheriting
	if !o.Kind.Describe().Listens {
		for _, wildcard := range lists.Where(o.AllHosts(), index.IsWildcard) {
			found = append(found, inheriting(borrowersOf(wildcard))...)
		}
	} else {
		for _, child := range inheriting(ParentOf(o.Kind, &o.Meta)) {
			if child.Kind == ListenerSet {
				found = append(found, inheriting(ParentOf(ListenerSet, &child.Meta))...)
			} else {
				found = append(found, child)
			}
		}
	}
	slices.SortFunc(found, OldestFirst)
	return slices.CompactFunc(slices.DeleteFunc(found, o.SameName), (*Object).SameName)
}

// assuming is a cluster in which one object has a given version, or with nil does not exist.
type assuming struct {
	Cluster
	object, version *Object
}

func (a assuming) Listeners(parent Parent) *index.Gateway {
	if parent == ParentOf(a.object.Kind, &a.object.Meta) {
		return a.version.Listeners()
	}
	return a.Cluster.Listeners(parent)
}

func (a assuming) Index() Index {
	stored := a.Cluster.Index()
	assumed := stored
	assumed.Naming = func(host string) []*Object {
		found := lists.Without(stored.Naming(host), a.object.SameName)
		if a.version != nil && a.version.HasHost(host) {
			found = append(found, a.version)
		}
		return found
	}
	if stored.Large != nil {
		assumed.Large = func() []*Object { return lists.Without(stored.Large(), a.object.SameName) }
	}
	assumed.Listening = func(host string) []Parent {
		return append(stored.Listening(host), ParentOf(a.object.Kind, &a.object.Meta))
	}
	return assumed
}
