package hosts

import (
	"iter"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

func (k Kind) fromRoute(route *index.Route) *Object {
	o := &Object{Meta: route.Meta, Kind: k, Hosts: namedHosts(route.Hosts), route: route, solvesOrRedirects: route.SolvesOrRedirects}
	for _, ref := range namedParents(route) {
		o.Parents = append(o.Parents, ref.parent)
	}
	isPattern := func(m index.RouteMatch) bool { return m.PathType != index.PathExact && m.PathType != index.PathPrefix }
	if k != TLSRoute && !slices.ContainsFunc(route.Matches, isPattern) {
		o.reach = ownPaths
	}
	o.Parents = sortedSet(o.Parents)
	o.mark(route.Marks)
	return o
}

func (k Kind) fromListeners(g *index.Gateway, parents ...Parent) *Object {
	o := &Object{Meta: g.Meta, Kind: k, Hosts: ListenerHosts(g), Parents: parents, rarely: &rare{listeners: g}}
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

// reference is a parent, and which of its listeners an object asks for.
type reference struct {
	parent    Parent
	listeners index.Parent
}

func namedParents(route *index.Route) (all []reference) {
	for _, ref := range route.Parents {
		all = append(all, reference{newParent(string(Gateway), ref.Gateway.Namespace, ref.Gateway.Name), ref})
	}
	for _, ref := range route.ListenerSets {
		all = append(all, reference{newParent(string(ListenerSet), ref.Gateway.Namespace, ref.Gateway.Name), ref})
	}
	return all
}

// references returns those of a route. Against the specification, Contour takes a reference with no
// namespace for its own Gateway of that name, wherever that is.
func (r Rules) references(o *Object) []reference {
	if o.route == nil {
		return o.rare().references
	}
	all := namedParents(o.route)
	for _, ref := range o.route.Parents {
		for id := range r.Gateways {
			if namespace, name, _ := strings.Cut(id, "/"); ref.NoNamespace && name == ref.Gateway.Name {
				all = append(all, reference{newParent(string(Gateway), namespace, name), ref})
			}
		}
	}
	return all
}

func (p Parent) isListenerSet() bool { return strings.HasPrefix(string(p), string(ListenerSet)+" ") }

// gatewayOf returns the Gateway of a ListenerSet, and any other parent as it is. A ListenerSet that is not known, that
// turns the object away, or that its Gateway turns away, stays a group of its own. With nil, any object will do.
func (r Rules) gatewayOf(o *Object, parent Parent) Parent {
	if !parent.isListenerSet() {
		return parent
	}
	set := r.Cluster.Listeners(parent)
	if set == nil || o != nil && !r.admits(set, o) {
		return parent
	}
	name := newParent(string(Gateway), set.Parent.Namespace, set.Parent.Name)
	ns, _ := r.Cluster.Namespace(set.Namespace)
	if g := r.Cluster.Listeners(name); g != nil && !g.ListenerSetsFrom.Matches(ns.Labels) {
		return parent
	}
	return name
}

func (r Rules) admits(g *index.Gateway, o *Object) bool {
	ns, _ := r.Cluster.Namespace(o.Namespace)
	for range routing.AttachedListeners(g, index.Parent{}, string(o.Kind), ns, func(*index.Listener) bool { return true }) {
		return true
	}
	return false
}

// InheritedVia returns, for each host that an object inherits, those of AllParents through which it does.
func (r Rules) InheritedVia(o *Object) map[string][]Parent {
	if o.route == nil {
		return nil
	}
	via := map[string][]Parent{}
	for host, parent := range r.inherited(o, "", "") {
		via[host] = sortedSet(append(via[host], r.gatewayOf(o, parent)))
	}
	return via
}

// AllParents returns, sorted, the parents that an object names, and the Gateways to which those lead.
func (r Rules) AllParents(o *Object) []Parent {
	var all []Parent
	for _, parent := range r.parents(o) {
		all = append(all, parent, r.gatewayOf(o, parent))
	}
	return sortedSet(all)
}

func (r Rules) parents(o *Object) []Parent {
	if o.route == nil || len(r.Gateways) == 0 {
		return o.Parents
	}
	return sortedSet(lists.Map(r.references(o), func(ref reference) Parent { return ref.parent }))
}

// wildcards returns the hosts of a route that listeners may narrow.
func (o *Object) wildcards() []string {
	if o.route == nil {
		return o.rare().wildcards
	}
	return lists.Where(o.route.Hosts, index.IsWildcard)
}

// InheritsFrom returns what can change an object's hosts or groups while the object stays as it is.
func (r Rules) InheritsFrom(o *Object) []Parent {
	if o.wildcards() != nil || o.Kind == ListenerSet {
		return r.parents(o)
	}
	return append(lists.Where(o.Parents, Parent.isListenerSet), lists.Map(o.borrowed(), borrowersOf)...)
}

// inherited yields, with its parent, the host of each listener to which a route's own hosts are narrowed.
// A host may be a wildcard, and may come more than once. onlyParent and onlyHost narrow the search, unless they are empty.
func (r Rules) inherited(o *Object, onlyParent Parent, onlyHost string) iter.Seq2[string, Parent] {
	return func(yield func(string, Parent) bool) {
		wildcards := o.wildcards()
		if wildcards == nil {
			return
		}
		ns, _ := r.Cluster.Namespace(o.Namespace)
		isInherited := func(l *index.Listener) bool {
			if l.Host == index.AnyHost || onlyHost != "" && l.Host != onlyHost {
				return false
			}
			return !o.HasHost(l.Host) && slices.ContainsFunc(wildcards, func(host string) bool { return index.HostCovers(host, l.Host) })
		}
		for _, ref := range r.references(o) {
			if onlyParent != "" && ref.parent != onlyParent {
				continue
			}
			g := r.Cluster.Listeners(ref.parent)
			if g == nil {
				continue
			}
			for l := range routing.AttachedListeners(g, ref.listeners, string(o.Kind), ns, isInherited) {
				if !yield(l.Host, ref.parent) {
					return
				}
			}
		}
	}
}
