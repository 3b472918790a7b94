package authgen

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
)

// Snapshot is a View of objects in memory. The zero value is empty. Putting an object replaces the one
// of its name. It must not be changed while it is read.
type Snapshot struct {
	policies   table[index.AuthPolicy]
	routes     table[index.Route]
	gateways   table[index.Gateway]
	namespaces table[index.Namespace]
}

// PutPolicy stores an AuthPolicy.
func (s *Snapshot) PutPolicy(p *index.AuthPolicy) { s.policies.put(NameOf(&p.Meta), p, PolicyKeys(p)) }

// PutRoute stores an HTTPRoute.
func (s *Snapshot) PutRoute(r *index.Route) { s.routes.put(NameOf(&r.Meta), r, RouteKeys(r)) }

// PutGateway stores a Gateway.
func (s *Snapshot) PutGateway(g *index.Gateway) { s.gateways.put(NameOf(&g.Meta), g, GatewayKeys(g)) }

// PutNamespace stores a Namespace. One that is not stored counts as having no labels of its own.
func (s *Snapshot) PutNamespace(n *index.Namespace) {
	s.namespaces.put(types.NamespacedName{Name: n.Name}, n, nil)
}

// AllPolicies returns the AuthPolicies, oldest first.
func (s *Snapshot) AllPolicies() []*index.AuthPolicy {
	return slices.SortedFunc(maps.Values(s.policies.objects), byAge)
}

// Read lets a Snapshot stand in for a cluster in the admission chain.
func (s *Snapshot) Read(_ context.Context, use func(View)) error {
	use(s)
	return nil
}

// Policy implements View.
func (s *Snapshot) Policy(namespace, name string) *index.AuthPolicy {
	return s.policies.get(namespace, name)
}

// Route implements View.
func (s *Snapshot) Route(namespace, name string) *index.Route { return s.routes.get(namespace, name) }

// Gateway implements View.
func (s *Snapshot) Gateway(namespace, name string) *index.Gateway {
	return s.gateways.get(namespace, name)
}

// Namespace implements View.
func (s *Snapshot) Namespace(name string) *index.Namespace { return s.namespaces.get("", name) }

// Policies implements View.
func (s *Snapshot) Policies(key string) []*index.AuthPolicy { return s.policies.find(key) }

// Routes implements View.
func (s *Snapshot) Routes(key string) []*index.Route { return s.routes.find(key) }

// Gateways implements View.
func (s *Snapshot) Gateways(key string) []*index.Gateway { return s.gateways.find(key) }

// table holds objects by name and by index key.
type table[T any] struct {
	objects map[types.NamespacedName]*T
	keys    map[types.NamespacedName][]string
	byKey   map[string]map[types.NamespacedName]*T
}

func (t *table[T]) put(name types.NamespacedName, obj *T, keys []string) {
	if t.objects == nil {
		*t = table[T]{map[types.NamespacedName]*T{}, map[types.NamespacedName][]string{}, map[string]map[types.NamespacedName]*T{}}
	}
	t.remove(name)
	t.objects[name], t.keys[name] = obj, keys
	for _, key := range keys {
		if t.byKey[key] == nil {
			t.byKey[key] = map[types.NamespacedName]*T{}
		}
		t.byKey[key][name] = obj
	}
}

func (t *table[T]) remove(name types.NamespacedName) {
	for _, key := range t.keys[name] {
		delete(t.byKey[key], name)
	}
	delete(t.keys, name)
	delete(t.objects, name)
}

func (t *table[T]) get(namespace, name string) *T {
	return t.objects[types.NamespacedName{Namespace: namespace, Name: name}]
}

func (t *table[T]) find(key string) []*T { return slices.Collect(maps.Values(t.byKey[key])) }
