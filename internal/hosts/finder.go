package hosts

import (
	"slices"

	"github.com/hostwarden/hostwarden/index"
)

// Index is how a store finds its objects, in no order. All but Naming may be nil.
type Index struct {
	// Naming returns the objects that name a lower-cased host, short of those that Large returns.
	Naming func(host string) []*Object
	Large  func() []*Object
	// Listening returns the Gateways and ListenerSets that have a listener for a host.
	Listening func(host string) []Parent
	// Inheriting returns the objects that have a parent among their InheritsFrom.
	Inheriting func(parent Parent) []*Object
}

// Finder finds the objects that name a host or inherit it. It reads the large objects and the routes of each parent
// only once, so that many hosts beside many objects cost their sum and not their product. So it is for one judgement.
type Finder struct {
	rules Rules
	index Index
	// taker, if set, is the object whose rivals are wanted. Objects that cannot be one may be left out.
	taker  *Object
	groups []Key

	large     []*Object
	largeRead bool
	heirs     map[Parent]map[string][]*Object
}

// Finder returns one for all the objects of an index.
func (r Rules) Finder(index Index) *Finder { return &Finder{rules: r, index: index} }

// rivalFinder returns one for the objects that may have one of a taker's keys in another namespace, or as an HTTPProxy.
func (r Rules) rivalFinder(index Index, taker *Object, keys []Key) *Finder {
	f := &Finder{rules: r, index: index, taker: taker}
	for _, key := range keys {
		key.Host = ""
		if !slices.Contains(f.groups, key) {
			f.groups = append(f.groups, key)
		}
	}
	return f
}

// Find returns, in no order, the objects that name a lower-cased host or inherit it.
func (f *Finder) Find(host string) []*Object {
	found := slices.Clip(f.index.Naming(host))
	for _, o := range f.largeObjects() {
		if o.HasHost(host) {
			found = append(found, o)
		}
	}
	if f.taker == nil && index.IsWildcard(host) && len(found) > 0 && f.index.Inheriting != nil {
		return append(found, f.index.Inheriting(borrowersOf(host))...) // they are duplicates, but keep nobody out
	}
	if f.index.Listening == nil || index.IsWildcard(host) {
		return found
	}
	parents := f.index.Listening(host)
	var heirs []*Object
	for _, parent := range parents {
		heirs = append(heirs, f.heirsOf(parent)[host]...)
	}
	if len(parents) > 1 { // a route may get the host from several
		slices.SortFunc(heirs, OldestFirst)
		heirs = slices.CompactFunc(heirs, (*Object).SameName)
	}
	return append(found, heirs...)
}

func (f *Finder) inTakersNamespace(o *Object) bool {
	return f.taker != nil && f.taker.Namespace == o.Namespace
}

func (f *Finder) isTakers(group Key) bool { return f.taker == nil || slices.Contains(f.groups, group) }

func (f *Finder) largeObjects() []*Object {
	if f.largeRead || f.index.Large == nil {
		return f.large
	}
	f.largeRead = true
	for _, o := range f.index.Large() {
		if !f.inTakersNamespace(o) && slices.ContainsFunc(f.rules.groups(o), f.isTakers) {
			f.large = append(f.large, o)
		}
	}
	return f.large
}

// heirsOf returns, by host, the routes that get one from a parent's listeners.
func (f *Finder) heirsOf(parent Parent) map[string][]*Object {
	if known := f.heirs[parent]; known != nil {
		return known
	}
	byHost := map[string][]*Object{}
	if f.heirs == nil {
		f.heirs = map[Parent]map[string][]*Object{}
	}
	f.heirs[parent] = byHost
	if group, holds := f.rules.onParent(&Object{Kind: HTTPRoute}, f.rules.gatewayOf(nil, parent)); !holds || !f.isTakers(group) {
		return byHost
	}
	for _, o := range f.index.Inheriting(parent) {
		if o.route == nil || !f.rules.Enforces(o.Kind) || f.inTakersNamespace(o) {
			continue
		}
		for host := range f.rules.inherited(o, parent, "") {
			if known := byHost[host]; len(known) == 0 || known[len(known)-1] != o {
				byHost[host] = append(known, o)
			}
		}
	}
	return byHost
}
