package authpolicies

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/index/authgen"
	"github.com/hostwarden/hostwarden/informers"
)

const workers = 4

// Reconciler keeps each policy's objects and status, while this replica leads.
type Reconciler struct {
	// Queue holds the names of policies, also of deleted ones.
	Queue *informers.Queue[types.NamespacedName]

	client    *informers.Client
	namespace string
	caches    *Caches
	schemes   Schemes
	statuses  informers.Resource[statusUpdate]
	// generator reads the caches.
	generator authgen.Generator

	// term is nil unless this replica leads, and ends when it no longer does.
	term atomic.Pointer[context.Context]
	// syncing is held for reading by each sync, so that a term can wait for them.
	syncing sync.RWMutex
	// notes maps the name of a policy to its *notes.
	notes sync.Map
}

// NewReconciler must be called before the caches run. namespace is where the leader's Lease lives.
func NewReconciler(client *informers.Client, caches *Caches, namespace string, opts authgen.Options) *Reconciler {
	r := &Reconciler{
		Queue:     informers.NewQueue[types.NamespacedName]("authpolicies"),
		client:    client,
		namespace: namespace,
		caches:    caches,
		schemes:   NewSchemes(client),
		statuses:  informers.NewResource[statusUpdate](client, index.AuthPolicyResource()),
		generator: authgen.Generator{View: cached{caches}, Options: opts},
	}
	follow(r, caches.policies, r.policyChanged)
	follow(r, caches.routes, func(before, after *index.Route) {
		if before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation {
			r.enqueue(r.generator.OnRoute(cmp.Or(after, before)))
		}
	})
	follow(r, caches.gateways, func(before, after *index.Gateway) {
		if before == nil || after == nil || before.UID != after.UID || before.Generation != after.Generation {
			r.enqueue(r.generator.OnGateway(cmp.Or(after, before)))
		}
	})
	follow(r, caches.namespaces, func(before, after *index.Namespace) {
		if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) {
			r.enqueue(r.generator.InNamespace(cmp.Or(after, before).Name))
		}
	})
	follow(r, caches.configs, r.configChanged)
	follow(r, caches.senders, r.senderChanged)
	return r
}

// follow handles changes only while leading: each term starts with a look at everything.
func follow[T any](r *Reconciler, s source[T], handle func(before, after *T)) {
	s.OnChange(func(before, after *T) {
		if r.Leading() {
			handle(before, after)
		}
	})
}

// Leading reports whether this replica is the one that writes.
func (r *Reconciler) Leading() bool { return r.term.Load() != nil }

// Run campaigns once every cache has synced, and works until ctx ends.
func (r *Reconciler) Run(ctx context.Context) {
	var queue sync.WaitGroup
	defer queue.Wait()
	queue.Go(func() { r.Queue.Run(ctx, workers, r.syncInTerm) })
	for _, cache := range r.caches.All() {
		if !cache.WaitSynced(ctx) {
			return
		}
	}
	informers.Lead(ctx, r.client, r.namespace, r.lead)
}

func (r *Reconciler) lead(term context.Context) {
	r.term.Store(&term)
	r.enqueue(r.caches.policies.List())
	for _, config := range r.caches.configs.List() {
		r.enqueueOwner(&config.Header)
	}
	for _, sender := range r.caches.senders.List() {
		r.enqueueOwner(&sender.Header)
	}
	<-term.Done()
	r.syncing.Lock()
	defer r.syncing.Unlock()
	r.term.Store(nil)
	r.notes.Clear()
}

func (r *Reconciler) syncInTerm(_ context.Context, name types.NamespacedName) error {
	r.syncing.RLock()
	defer r.syncing.RUnlock()
	term := r.term.Load()
	if term == nil {
		return nil
	}
	if err := r.sync(*term, name); (*term).Err() == nil {
		return err
	}
	return nil
}

func (r *Reconciler) enqueue(policies []*index.AuthPolicy) {
	for _, p := range policies {
		r.Queue.Add(authgen.NameOf(&p.Meta))
	}
}

func (r *Reconciler) enqueueOwner(h *authgen.Header) {
	if h.Owner.Name != "" {
		r.Queue.Add(h.Owner)
	}
}

func (r *Reconciler) policyChanged(before, after *index.AuthPolicy) {
	if before != nil && (after == nil || after.UID != before.UID) {
		r.enqueue(r.generator.Losers(authgen.NameOf(&before.Meta)))
	}
	failing := func(p *index.AuthPolicy) bool {
		return p != nil && p.Condition(index.Enforced).Reason == index.ReasonWriteFailed
	}
	// A failing sync has its retry queued. Its own status must not hurry that, or an error whose text
	// varies would spin.
	if !failing(before) || !failing(after) || before.Generation != after.Generation {
		r.Queue.Add(authgen.NameOf(&cmp.Or(after, before).Meta))
	}
}

func (r *Reconciler) configChanged(before, after *authgen.AuthConfig) {
	for _, neighbour := range authgen.Neighbours(cached{r.caches}, before, after) {
		r.enqueueOwner(&neighbour.Header)
	}
	for _, config := range []*authgen.AuthConfig{before, after} {
		if config != nil {
			r.objectChanged(&config.Header)
		}
	}
}

func (r *Reconciler) senderChanged(before, after *authgen.AuthorizationPolicy) {
	for _, sender := range []*authgen.AuthorizationPolicy{before, after} {
		if sender != nil {
			r.objectChanged(&sender.Header)
		}
	}
}

// objectChanged allows for a foreign object that has had the name that a policy needs.
func (r *Reconciler) objectChanged(h *authgen.Header) {
	if r.enqueueOwner(h); h.Owner.Name == "" {
		r.enqueue(r.generator.View.Policies(authgen.ReasonKey(index.Enforced, index.ReasonNameTaken)))
	}
}
