package authpolicies

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/routing"
)

var (
	// errStale ends a write that was planned from what is no longer so. The change itself brings the next plan.
	errStale          = errors.New("the caches lag behind the API server")
	errDefinitionGone = errors.New("the CRD of AuthPolicies is being deleted, or has been; the generated objects stay as they are")
)

// liveReader reads each object once, and keeps the first error.
type liveReader struct {
	*caches
	found routing.Objects
	// missing has what does not exist.
	missing map[routing.Ref]bool
	err     error
}

// readTargets reads all that decides where a policy's targets are attached.
func (c *caches) readTargets(ctx context.Context, p *index.AuthPolicy) *liveReader {
	r := &liveReader{caches: c, found: routing.NewObjects(), missing: map[routing.Ref]bool{}}
	for _, target := range auth.Targets(p) {
		if target.Kind == index.GatewayKind {
			r.parent(ctx, target)
		} else if route := readInto(ctx, r, r.routes[target.Kind], target, r.found.Routes); route != nil {
			r.namespace(ctx, route.Namespace)
			for _, parent := range route.Parents {
				r.parent(ctx, routing.RefTo(index.GatewayKind, parent.Gateway))
			}
			for _, parent := range route.ListenerSets {
				r.parent(ctx, routing.RefTo(index.ListenerSetKind, parent.Gateway))
			}
		}
	}
	return r
}

func (r *liveReader) parent(ctx context.Context, ref routing.Ref) {
	if set := readInto(ctx, r, r.parents[ref.Kind], ref, r.found.Parents); set != nil && ref.Kind == index.ListenerSetKind {
		r.namespace(ctx, set.Namespace)
		r.parent(ctx, routing.RefTo(index.GatewayKind, set.Parent))
	}
}

func (r *liveReader) namespace(ctx context.Context, name string) {
	if r.found.Namespaces[name] == nil && r.err == nil {
		var namespace *index.Namespace
		namespace, r.err = r.namespaces.read(ctx, types.NamespacedName{Name: name})
		r.found.PutNamespace(cmp.Or(namespace, index.BareNamespace(name)))
	}
}

// readInto takes a kind that the job does without, or a name that no object can have, for a missing object.
func readInto[T any](ctx context.Context, r *liveReader, kind *resource[T], ref routing.Ref, found map[routing.Ref]*T) *T {
	if found[ref] != nil || r.missing[ref] || r.err != nil {
		return found[ref]
	}
	var obj *T
	if kind != nil && kind.lister.Err() == nil && ref.Valid() {
		obj, r.err = kind.read(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	}
	if obj == nil {
		r.missing[ref] = true
		return nil
	}
	found[ref] = obj
	return obj
}

// agreesWith reports whether some cached objects have all that was found, in the same spec and with the same labels.
func (r *liveReader) agreesWith(cached routing.Objects) bool {
	for ref, live := range r.found.Routes {
		if known := cached.Routes[ref]; known == nil || known.UID != live.UID || known.Generation != live.Generation {
			return false
		}
	}
	for ref, live := range r.found.Parents {
		if known := cached.Parents[ref]; known == nil || known.UID != live.UID || known.Generation != live.Generation {
			return false
		}
	}
	for name, live := range r.found.Namespaces {
		if !maps.Equal(cached.Namespace(name).Labels, live.Labels) {
			return false
		}
	}
	return true
}

// confirm comes before a write that changes or deletes an object of a policy's. The caches lag, each on its own: one may
// show a route's new parent, and another not yet that parent. On their word alone the route would be opened.
func (c *caches) confirm(ctx context.Context, owner types.NamespacedName, planned auth.Objects, definition *generated.Definition) error {
	live, err := c.policies.read(ctx, owner)
	switch cached := planned.Policies[owner]; {
	case err != nil:
		return err
	case live == nil && cached == nil:
		return c.confirmDefinition(ctx, definition)
	case live == nil || cached == nil || live.SpecDigest != cached.SpecDigest || live.Status.LastGood != cached.Status.LastGood:
		return errStale
	}
	r := c.readTargets(ctx, live)
	if r.err == nil && !r.agreesWith(planned.Objects) {
		return errStale
	}
	return r.err
}

// confirmDefinition comes after a policy was found missing. If the CRD that the plan went by still stands, the policy
// was deleted on its own.
func (c *caches) confirmDefinition(ctx context.Context, planned *generated.Definition) error {
	live, err := c.definitions.read(ctx, types.NamespacedName{Name: definitionName()})
	if err == nil && (!planned.Stands() || !live.Stands() || live.UID != planned.UID) {
		return errDefinitionGone
	}
	return err
}
