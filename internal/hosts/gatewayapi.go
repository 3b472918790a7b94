package hosts

import (
	"iter"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/routing"
)

func (k Kind) fromRoute(route *index.Route) *Object {
	o := &Object{Meta: route.Meta, Kind: k, Hosts: namedHosts(route.Hosts), route: route, solvesOrRedirects: route.SolvesOrRedirects}
	for parent := range namedParents(route) {
		o.Parents = append(o.Parents, parent)
	}
	o.Parents = sortedSet(o.Parents)
	o.mark(route.Marks)
	return o
}

func (k Kind) fromListeners(g *index.Gateway, parent Parent) *Object {
	o := &Object{Meta: g.Meta, Kind: k, Hosts: ListenerHosts(g), Parents: []Parent{parent}}
	o.mark(g.Marks)
	return o
}

// ListenerHosts returns the hosts that the listeners of a Gateway or a ListenerSet name.
func ListenerHosts(g *index.Gateway) []string {
	var names []string
	for _, l := range slices.Concat(g.Listeners, g.TLSListeners) {
		names = append(names, l.Host)
	}
	return namedHosts(names)
}

func namedHosts(names []string) []string {
	return hostSet(slices.DeleteFunc(slices.Clone(names), func(host string) bool { return host == index.AnyHost }))
}

// ParentOf returns the name by which routes attach to a Gateway or a ListenerSet.
func ParentOf(kind Kind, meta *index.Meta) Parent {
	return newParent(string(kind), meta.Namespace, meta.Name)
}

// ParentKinds returns the kinds whose listeners decide the keys of some others.
func ParentKinds(kinds []Kind) []Kind {
	if slices.ContainsFunc(kinds, func(k Kind) bool { return k.Describe().FromRoute != nil }) {
		return []Kind{Gateway, ListenerSet}
	}
	return nil
}

func namedParents(route *index.Route) iter.Seq2[Parent, index.Parent] {
	return func(yield func(Parent, index.Parent) bool) {
		for _, ref := range route.Parents {
			if !yield(newParent(string(Gateway), ref.Gateway.Namespace, ref.Gateway.Name), ref) {
				return
			}
		}
		for _, ref := range route.ListenerSets {
			if !yield(newParent(string(ListenerSet), ref.Gateway.Namespace, ref.Gateway.Name), ref) {
				return
			}
		}
	}
}

// references yields the parents of a route. Against the specification, Contour takes a reference with no
// namespace for its own Gateway of that name, wherever that is.
func (r Rules) references(route *index.Route) iter.Seq2[Parent, index.Parent] {
	return func(yield func(Parent, index.Parent) bool) {
		for parent, ref := range namedParents(route) {
			if !yield(parent, ref) {
				return
			}
		}
		for _, ref := range route.Parents {
			for id := range r.Gateways {
				namespace, name, _ := strings.Cut(id, "/")
				if ref.NoNamespace && name == ref.Gateway.Name && !yield(newParent(string(Gateway), namespace, name), ref) {
					return
				}
			}
		}
	}
}

// gatewayOf returns the Gateway of a ListenerSet, and any other parent as it is. A ListenerSet that is not known, or
// that its Gateway turns away, stays a group of its own.
func (r Rules) gatewayOf(parent Parent) Parent {
	if kind, _, _ := parent.Split(); Kind(kind) != ListenerSet {
		return parent
	}
	set := r.Cluster.Listeners(parent)
	if set == nil {
		return parent
	}
	name := newParent(string(Gateway), set.Parent.Namespace, set.Parent.Name)
	ns, _ := r.Cluster.Namespace(set.Namespace)
	if g := r.Cluster.Listeners(name); g != nil && !g.ListenerSetsFrom.Matches(ns.Labels) {
		return parent
	}
	return name
}

// InheritedVia returns, for each host that an object inherits, those of AllParents through which it does.
func (r Rules) InheritedVia(o *Object) map[string][]Parent {
	if !o.mayInherit() {
		return nil
	}
	via := map[string][]Parent{}
	for host, parent := range r.inherited(o, "", "") {
		via[host] = sortedSet(append(via[host], r.gatewayOf(parent)))
	}
	return via
}

// AllParents returns, sorted, the parents that an object names, and the Gateways to which those lead.
func (r Rules) AllParents(o *Object) []Parent {
	var all []Parent
	for _, parent := range r.parents(o) {
		all = append(all, parent, r.gatewayOf(parent))
	}
	return sortedSet(all)
}

func (r Rules) parents(o *Object) []Parent {
	if o.route == nil || len(r.Gateways) == 0 {
		return o.Parents
	}
	var all []Parent
	for parent := range r.references(o.route) {
		all = append(all, parent)
	}
	return sortedSet(all)
}

func (o *Object) mayInherit() bool {
	return o.route != nil && slices.ContainsFunc(o.route.Hosts, index.IsWildcard)
}

// InheritsFrom returns the parents from whose listeners an object may get hosts that it does not name.
func (r Rules) InheritsFrom(o *Object) []Parent {
	if !o.mayInherit() {
		return nil
	}
	return r.parents(o)
}

// inherited yields, with its parent, the host of each listener to which a route's own hosts are narrowed.
// A host may be a wildcard, and may come more than once. onlyParent and onlyHost narrow the search, unless they are empty.
func (r Rules) inherited(o *Object, onlyParent Parent, onlyHost string) iter.Seq2[string, Parent] {
	return func(yield func(string, Parent) bool) {
		if !o.mayInherit() {
			return
		}
		ns, _ := r.Cluster.Namespace(o.Namespace)
		isInherited := func(l *index.Listener) bool {
			if l.Host == index.AnyHost || onlyHost != "" && l.Host != onlyHost {
				return false
			}
			return !o.HasHost(l.Host) && slices.ContainsFunc(o.route.Hosts, func(host string) bool { return index.HostCovers(host, l.Host) })
		}
		for parent, ref := range r.references(o.route) {
			if onlyParent != "" && parent != onlyParent {
				continue
			}
			g := r.Cluster.Listeners(parent)
			if g == nil {
				continue
			}
			for l := range routing.AttachedListeners(g, ref, string(o.Kind), ns, isInherited) {
				if !yield(l.Host, parent) {
					return
				}
			}
		}
	}
}
