// Package routing owns the Gateway API: where a route attaches and with which hosts, and for the commands which
// route likely serves a request. It knows nothing of policies.
//
// All of it goes by the specs alone, since protection must not wait for another controller's status.
package routing

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// Ref names a route, a Gateway or a ListenerSet.
type Ref struct{ Kind, Namespace, Name string }

// RefTo returns the Ref for a name of some kind.
func RefTo(kind string, name types.NamespacedName) Ref { return Ref{kind, name.Namespace, name.Name} }

// RefOf returns the Ref for a route, a Gateway or a ListenerSet.
func RefOf(o interface {
	Kind() string
	NamespacedName() types.NamespacedName
}) Ref {
	return RefTo(o.Kind(), o.NamespacedName())
}

// Valid reports whether an object can have the name.
func (r Ref) Valid() bool {
	return validation.IsDNS1123Label(r.Namespace) == nil && validation.IsDNS1123Subdomain(r.Name) == nil
}

// String returns "Kind namespace/name".
func (r Ref) String() string { return r.Kind + " " + r.Namespace + "/" + r.Name }

// Objects is all that routing reads.
type Objects struct {
	Routes map[Ref]*index.Route
	// Parents has the Gateways and the ListenerSets.
	Parents    map[Ref]*index.Gateway
	Namespaces map[string]*index.Namespace
}

// NewObjects returns an empty set.
func NewObjects() Objects {
	return Objects{map[Ref]*index.Route{}, map[Ref]*index.Gateway{}, map[string]*index.Namespace{}}
}

// PutRoute stores an HTTPRoute or a GRPCRoute, in place of the one of its name.
func (o Objects) PutRoute(route *index.Route) { o.Routes[RefOf(route)] = route }

// PutParent stores a Gateway or a ListenerSet.
func (o Objects) PutParent(parent *index.Gateway) { o.Parents[RefOf(parent)] = parent }

// PutNamespace stores a Namespace.
func (o Objects) PutNamespace(namespace *index.Namespace) { o.Namespaces[namespace.Name] = namespace }

// Namespace takes one that is not known to have no labels of its own.
func (o Objects) Namespace(name string) *index.Namespace {
	if namespace := o.Namespaces[name]; namespace != nil {
		return namespace
	}
	return index.BareNamespace(name)
}

// Selects reports whether a namespace has the labels of a selector. nil selects none.
func (o Objects) Selects(selector labels.Selector, namespace string) bool {
	return selector != nil && selector.Matches(o.Namespace(namespace).Labels)
}

// GatewaysOf returns, sorted, the Gateways that a route names, itself or through a ListenerSet. They need not exist.
func (o Objects) GatewaysOf(route *index.Route) []types.NamespacedName {
	var names []types.NamespacedName
	for _, parent := range route.Parents {
		names = append(names, parent.Gateway)
	}
	for _, parent := range route.ListenerSets {
		if set := o.Parents[RefTo(index.ListenerSetKind, parent.Gateway)]; set != nil {
			names = append(names, set.Parent)
		}
	}
	return lists.Names(names)
}
