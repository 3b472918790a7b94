package authpolicies

import (
	"bytes"
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/index/authgen"
	"github.com/hostwarden/hostwarden/informers"
)

const (
	// lookAgain is how soon a policy that waits for another's write is compared with the caches again.
	lookAgain = 100 * time.Millisecond
	// schemeRetrial is how soon a refused scheme is tried again, since its CRD may be upgraded.
	schemeRetrial = 5 * time.Minute
	// maxRounds allows for a round of writes that adds, one that takes away, and changes by neighbours.
	maxRounds = 4
)

var errUnsettled = errors.New("the generated objects are not stored as they were written; exempt them from mutating webhooks")

// notes is what the leader remembers of a policy. Only that policy's sync touches it.
type notes struct {
	// scheme is the one last tried, and problem what was wrong with it.
	scheme  []byte
	problem string
	tried   time.Time
	// senders names the AuthorizationPolicies that may exist, whether the cache shows them yet or not.
	senders map[types.NamespacedName]struct{}
}

// sync asks the caches whether there is anything to do, and the API server what. The caches lag
// independently of each other, so a write that followed from them alone could open a route.
func (r *Reconciler) sync(ctx context.Context, name types.NamespacedName) error {
	for _, cache := range r.caches.All() {
		if err := cache.Err(); err != nil {
			return err
		}
	}
	ctx = klog.NewContext(ctx, klog.FromContext(ctx).WithValues("authPolicy", name))
	value, _ := r.notes.LoadOrStore(name, &notes{senders: map[types.NamespacedName]struct{}{}})
	known := value.(*notes)

	result, err := r.generate(ctx, r.generator, cached{r.caches}, name, known)
	if err != nil {
		return err
	}
	r.enqueue(r.generator.Dependents(result))
	plan := r.generator.Plan(result, cached{r.caches})
	if plan.Waiting {
		r.Queue.AddAfter(name, lookAgain)
	}
	// The caches may not show yet what was written for a policy that has gone, and its notes go now.
	leftovers := result.Policy == nil && len(known.senders) > 0
	if !plan.Empty() || leftovers || newStatus(result, plan, nil) != nil {
		err = r.converge(ctx, name, known)
	} else {
		klog.FromContext(ctx).V(4).Info("Nothing to write", "waiting", plan.Waiting)
	}
	if err == nil && result.Policy == nil {
		r.notes.Delete(name)
	}
	return err
}

func (r *Reconciler) generate(ctx context.Context, g authgen.Generator, stored authgen.Stored, name types.NamespacedName, known *notes) (*authgen.Result, error) {
	shared := g.View.Policy(name.Namespace, name.Name)
	if shared == nil {
		return authgen.Gone(name), nil
	}
	p := *shared
	var err error
	if p.SchemeProblem, err = r.schemeProblem(ctx, shared, known); err != nil {
		return nil, err
	}
	return g.Recover(g.Generate(&p), stored), nil
}

// schemeProblem makes a dry run only for a scheme that has not had one.
func (r *Reconciler) schemeProblem(ctx context.Context, p *index.AuthPolicy, known *notes) (string, error) {
	scheme := p.Spec.AuthScheme
	if good := p.Status.LastGood; good != nil && bytes.Equal(good.AuthScheme, scheme) || authgen.Validate(p.Spec, r.generator.Options) != nil {
		return "", nil
	}
	if !bytes.Equal(known.scheme, scheme) || known.problem != "" && time.Since(known.tried) >= schemeRetrial {
		problem, err := r.schemes.CheckScheme(ctx, p)
		if err != nil {
			return "", err
		}
		known.scheme, known.problem, known.tried = scheme, problem, time.Now()
	}
	if known.problem != "" {
		r.Queue.AddAfter(authgen.NameOf(&p.Meta), schemeRetrial-time.Since(known.tried))
	}
	return known.problem, nil
}

// converge writes a policy's objects and status from live reads.
func (r *Reconciler) converge(ctx context.Context, name types.NamespacedName, known *notes) error {
	view := r.caches.live(ctx)
	g := authgen.Generator{View: view, Options: r.generator.Options}
	result, err := r.generate(ctx, g, view, name, known)
	if err != nil {
		return err
	}
	for sender := range known.senders {
		if view.AuthorizationPolicy(sender) == nil && view.err == nil {
			delete(known.senders, sender)
		}
	}
	for _, sender := range result.AuthorizationPolicies {
		known.senders[sender.NamespacedName()] = struct{}{}
	}

	var failure error
	plan := g.Plan(result, view)
	for round := 0; view.err == nil && failure == nil && !plan.Empty(); round++ {
		if round == maxRounds {
			failure = errUnsettled
			break
		}
		if failure = view.write(plan); outdated(failure) {
			return failure
		}
		plan = g.Plan(result, view)
	}
	if view.err != nil {
		return view.err
	}
	if plan.Waiting {
		r.Queue.AddAfter(name, lookAgain)
	}
	if status := newStatus(result, plan, failure); status != nil {
		return errors.Join(failure, r.writeStatus(ctx, result.Policy, status))
	}
	return failure
}

// newStatus is nil if there is none to write.
func newStatus(result *authgen.Result, plan *authgen.Plan, failure error) *index.AuthPolicyStatus {
	if result.Policy == nil {
		return nil
	}
	message := ""
	if failure != nil {
		message = failure.Error()
	}
	if status := result.Status(plan, message, time.Now()); !equality.Semantic.DeepEqual(status, result.Policy.Status) {
		return &status
	}
	return nil
}

// statusUpdate is a write to the status subresource, which needs no spec.
type statusUpdate struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Status            *index.AuthPolicyStatus `json:"status"`
}

func (r *Reconciler) writeStatus(ctx context.Context, p *index.AuthPolicy, status *index.AuthPolicyStatus) error {
	_, err := r.statuses.Update(ctx, &statusUpdate{
		TypeMeta:   metav1.TypeMeta{APIVersion: index.AuthPolicyResource().GroupVersion().String(), Kind: "AuthPolicy"},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name, UID: p.UID, ResourceVersion: p.ResourceVersion},
		Status:     status,
	}, informers.WriteOptions{Status: true})
	if err == nil {
		now := index.AuthPolicy{Generation: p.Generation, Status: *status}
		klog.FromContext(ctx).V(2).Info("Wrote status", "hosts", status.Hosts,
			"accepted", now.Condition(index.Accepted).Reason, "enforced", now.Condition(index.Enforced).Reason)
	}
	return err
}
