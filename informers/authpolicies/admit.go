package authpolicies

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// Admit judges a policy that is about to be stored. It reads live what the policy's target rests on, and any policy
// that a refusal would: a policy can be applied right after its route, or after its predecessor has gone.
func (j *Job) Admit(ctx context.Context, p, old *index.AuthPolicy) (auth.Admission, error) {
	if err := j.caches.await(ctx); err != nil {
		return auth.Admission{}, err
	}
	done, err := j.reviews.take(ctx, p.Namespace)
	if err != nil {
		return auth.Admission{}, fmt.Errorf("namespace %s has too much to review: %w", p.Namespace, err)
	}
	defer done()
	// On a target that it has not got yet, it is the youngest.
	next := *p
	next.Status, next.SchemeProblem = index.AuthPolicyStatus{}, ""
	if old != nil {
		next.Status.LastGood = old.Status.LastGood
	}
	if old == nil || old.Spec.TargetRef != p.Spec.TargetRef {
		next.Created = 0
	}
	v, err := j.caches.viewFor(ctx, &next)
	if err != nil {
		return auth.Admission{}, err
	}
	name := p.NamespacedName()
	judge := func() (auth.Admission, *auth.Policy) {
		delete(v.Policies, name)
		each([]*index.AuthPolicy{old}, v.PutPolicy)
		before := j.builder.Build(v.Objects)
		v.PutPolicy(&next)
		after := j.builder.Build(v.Objects)
		return after.AdmitPolicy(name, before), after.Policies[name].Rival
	}
	admission, rival := judge()
	if admission.Refusal == nil || rival == nil {
		return admission, nil
	}
	live, err := j.caches.policies.read(ctx, rival.NamespacedName())
	delete(v.Policies, rival.NamespacedName())
	each([]*index.AuthPolicy{live}, v.PutPolicy)
	admission, _ = judge()
	return admission, err
}

// AdmitRoute says why a route may not be stored, or is empty. old is nil for a new one.
func (j *Job) AdmitRoute(ctx context.Context, route, old *index.Route) string {
	ref := routing.RefOf(route)
	hasPolicy := len(j.caches.policies.lister.ByIndex(byTarget, ref.String())) > 0
	if !hasPolicy && route.BadExpression == "" && len(ownRuleNames(route)) == 0 {
		return ""
	}
	return j.admitRouting(ctx, ref, func(v view) (putNew func()) {
		if hasPolicy {
			v.addNamespace(route.Namespace)
		}
		each([]*index.Route{old, route}, v.addRoute)
		v.addNamesakes(route)
		delete(v.Routes, ref)
		each([]*index.Route{old}, v.PutRoute)
		return func() { v.PutRoute(route) }
	})
}

// AdmitParent is AdmitRoute for a Gateway or a ListenerSet.
func (j *Job) AdmitParent(ctx context.Context, parent, old *index.Gateway) string {
	ref := routing.RefOf(parent)
	// Of two listeners that are alike, the one under review counts as the later.
	youngest := func(v view, given *index.Gateway) {
		young := *given
		young.Created = 0
		v.PutParent(&young)
	}
	return j.admitRouting(ctx, ref, func(v view) (putNew func()) {
		v.addNamespace(parent.Namespace)
		v.addLabels(parent.Namespace)
		v.addGateway(routing.RefTo(index.GatewayKind, parent.Parent))
		delete(v.Parents, ref)
		if old != nil {
			youngest(v, old)
		}
		return func() { youngest(v, parent) }
	})
}

// admitRouting goes by the caches, and finds no fault while those are cold. prepare fills a view as it is before the write.
func (j *Job) admitRouting(ctx context.Context, ref routing.Ref, prepare func(view) (putNew func())) string {
	if j.caches.err() != nil {
		return ""
	}
	done, err := j.reviews.take(ctx, ref.Namespace)
	if err != nil {
		return fmt.Sprintf("namespace %s has too much to review; try again", ref.Namespace)
	}
	defer done()
	builder, v := j.builder, j.caches.newView()
	builder.EveryGateway = true
	putNew := prepare(v)
	// A Cluster keeps its Objects, so the earlier one gets maps of its own.
	earlier := v.Objects
	earlier.Routes, earlier.Parents = maps.Clone(v.Routes), maps.Clone(v.Parents)
	putNew()
	return builder.Build(v.Objects).AdmitRouting(ref, builder.Build(earlier))
}

// turns lets each namespace have one review at a time, and so one processor at most. The zero value is ready for use.
type turns struct {
	// taken maps a namespace to a channel that is closed when its review ends.
	taken sync.Map
}

func (t *turns) take(ctx context.Context, namespace string) (done func(), err error) {
	own := make(chan struct{})
	for {
		other, busy := t.taken.LoadOrStore(namespace, own)
		if !busy {
			return func() {
				t.taken.Delete(namespace)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
