package authpolicies

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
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

// readTargets reads all that decides where some routes or Gateways are attached.
func (c *caches) readTargets(ctx context.Context, targets ...routing.Ref) *liveReader {
	r := &liveReader{caches: c, found: routing.NewObjects(), missing: map[routing.Ref]bool{}}
	for _, target := range targets {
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

// sameRoute reports whether two versions of a route are alike in all that the job reads.
func sameRoute(a, b *index.Route) bool {
	return a.UID == b.UID && a.Generation == b.Generation && a.Public == b.Public
}

// agreesWith reports whether some cached objects have all that was found, in the same spec and with the same labels.
func (r *liveReader) agreesWith(cached routing.Objects) bool {
	for ref, live := range r.found.Routes {
		if known := cached.Routes[ref]; known == nil || !sameRoute(known, live) {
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

// confirm comes before each write that could open something. The caches lag, each on its own: one may show a route's new
// parent, and another not yet that parent. On their word alone the route would lose its objects.
func (p *pass) confirm(ctx context.Context, step plan.Step) error {
	var errs []error
	if o := step.Stored; o != nil && o.Owner.Name != "" {
		errs = append(errs, p.once(o.Owner.String(), func() error { return p.confirmPolicy(ctx, o.Owner) }))
	}
	if o := step.Stored; o != nil && o.ForRoute() {
		errs = append(errs, p.once(o.Route.String(), func() error { return p.confirmTargets(ctx, o.Route) }))
	}
	// A route's filter that is no policy's makes the route free.
	if w := step.Want; w != nil && w.ForRoute() && w.Owner.Name == "" {
		for _, target := range []routing.Ref{w.Route, routing.RefTo(index.GatewayKind, w.Gateway)} {
			errs = append(errs, p.once("policies of "+target.String(), func() error { return p.confirmPoliciesOf(ctx, target) }))
		}
	}
	return cmp.Or(errs...)
}

func (p *pass) once(subject string, read func() error) error {
	first, _ := p.confirmed.LoadOrStore(subject, sync.OnceValue(read))
	return first.(func() error)()
}

func (p *pass) isPlanned(live *index.AuthPolicy) bool {
	cached := p.cluster.Objects.Policies[live.NamespacedName()]
	return cached != nil && cached.SpecDigest == live.SpecDigest && cached.Status.LastGood == live.Status.LastGood
}

func (p *pass) confirmPolicy(ctx context.Context, name types.NamespacedName) error {
	switch live, err := p.caches.policies.read(ctx, name); {
	case err != nil:
		return err
	case live == nil && p.cluster.Policies[name] == nil:
		return p.confirmDefinition(ctx)
	case live == nil || !p.isPlanned(live):
		return errStale
	default:
		return p.confirmTargets(ctx, auth.Targets(live)...)
	}
}

func (p *pass) confirmTargets(ctx context.Context, targets ...routing.Ref) error {
	r := p.caches.readTargets(ctx, targets...)
	if r.err == nil && !r.agreesWith(p.cluster.Objects.Objects) {
		return errStale
	}
	return r.err
}

func (p *pass) confirmPoliciesOf(ctx context.Context, target routing.Ref) error {
	var stale error
	_, err := p.caches.policies.client.Each(ctx, informers.Selection{Namespace: target.Namespace}, func(live *index.AuthPolicy) {
		if slices.Contains(auth.Targets(live), target) && !p.isPlanned(live) {
			stale = errStale
		}
	})
	return cmp.Or(err, stale)
}

// confirmDefinition comes after a policy was found missing. If the CRD that the plan went by still stands, the policy
// was deleted on its own.
func (p *pass) confirmDefinition(ctx context.Context) error {
	live, err := p.caches.definitions.read(ctx, types.NamespacedName{Name: definitionName()})
	if planned := p.stored.Definition; err == nil && (!planned.Stands() || !live.Stands() || live.UID != planned.UID) {
		return errDefinitionGone
	}
	return err
}
