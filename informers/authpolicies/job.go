package authpolicies

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// everything is the one key of the queue.
type everything struct{}

// Queue is the job's work queue, which counts the tasks of the latest plan in place of its one key.
type Queue struct {
	*informers.Queue[everything]
	tasks    atomic.Int64
	failures atomic.Uint64
}

// Len returns the number of writes that are left.
func (q *Queue) Len() int { return int(q.tasks.Load()) }

// Retries returns how often a write has failed.
func (q *Queue) Retries() uint64 { return q.failures.Load() }

// Job is the auth job. It reviews policies, and keeps their objects and status while this replica leads.
type Job struct {
	Queue *Queue
	// ahead has the namespaces that have changes.
	ahead   *informers.Queue[string]
	changes changes

	caches    *caches
	builder   auth.Builder
	client    *informers.Client
	namespace string
	warn      func(informers.Warning)
	reviews   turns

	// term is nil unless this replica leads.
	term atomic.Pointer[term]
	// syncing is read-locked by each sync, so that a term can wait for the last.
	syncing sync.RWMutex
}

// term ends with its context.
type term struct {
	ctx        context.Context
	controller *controller
}

// NewJob returns a job that does nothing until it and its Caches are run. namespace is where the leader's Lease lives.
func NewJob(client *informers.Client, namespace string, opts auth.Options, warn func(informers.Warning)) *Job {
	j := &Job{
		Queue: &Queue{Queue: informers.NewQueue[everything]("authpolicies")}, caches: newCaches(client),
		ahead:   informers.NewQueue[string]("authpolicies-ahead"),
		builder: auth.Builder{Options: opts, Verdicts: &auth.Verdicts{}}, client: client, namespace: namespace, warn: warn,
	}
	c := j.caches
	follow(j, c.policies, nil)
	c.policies.lister.OnChange(func(before, after *index.AuthPolicy) {
		if after != nil && (before == nil || before.SpecDigest != after.SpecDigest) {
			j.hurry(auth.Targets(after)[0])
			j.builder.Prepare(after) // also in a follower, whose first plan is then quick
		}
	})
	follow(j, c.classes, nil)
	follow(j, c.definitions, nil)
	c.services.lister.OnChange(func(before, after *index.Service) {
		if before != nil && before.Targets != nil || after != nil && after.Targets != nil {
			j.replan()
		}
	})
	follow(j, c.namespaces, func(a, b *index.Namespace) bool { return maps.Equal(a.Labels, b.Labels) })
	for _, routes := range c.routes {
		follow(j, routes, sameRoute)
		routes.lister.OnChange(func(before, after *index.Route) {
			if after != nil && (before == nil || !sameRoute(before, after)) {
				j.hurry(routing.RefOf(after))
			}
		})
	}
	for _, parents := range c.parents {
		follow(j, parents, nil)
	}
	for _, objects := range c.generated {
		follow(j, objects, nil)
	}
	return j
}

// follow has each change bring a sync, unless same says that it changes nothing that we read.
func follow[T any](j *Job, r *resource[T], same func(a, b *T) bool) {
	r.lister.OnChange(func(before, after *T) {
		if same == nil || before == nil || after == nil || !same(before, after) {
			j.replan()
		}
	})
}

// replan lets the changes that go ahead finish first. The whole plan would race them, and run again after each write.
func (j *Job) replan() {
	const headStart = 250 * time.Millisecond
	if t := j.term.Load(); t != nil && t.controller.allowsAhead() {
		j.Queue.AddAfter(everything{}, headStart)
	} else if t != nil {
		j.Queue.Add(everything{})
	}
}

// hurry has a route go ahead, if it has a policy.
func (j *Job) hurry(target routing.Ref) {
	if j.Leading() && target.Kind != index.GatewayKind && len(j.caches.policies.lister.ByIndex(byTarget, target.String())) > 0 {
		j.changes.add(target)
		j.ahead.Add(target.Namespace)
	}
}

// Caches returns the informers that the job needs, and those that it does without if it must.
func (j *Job) Caches() (required, optional []Cache) { return j.caches.required, j.caches.optional }

// Count returns how many policies give a reason for a condition.
func (j *Job) Count(condition, reason string) int {
	return len(lists.Where(j.caches.policies.lister.List(), func(p *index.AuthPolicy) bool { return p.Condition(condition).Reason == reason }))
}

// Leading reports whether this replica is the one that writes.
func (j *Job) Leading() bool { return j.term.Load() != nil }

// Run campaigns once every cache has synced, and works until ctx ends.
func (j *Job) Run(ctx context.Context) {
	var queue sync.WaitGroup
	defer queue.Wait()
	queue.Go(func() { j.Queue.Run(ctx, 1, j.sync) })
	queue.Go(func() { j.ahead.Run(ctx, 2*workers, j.goAhead) })
	if j.caches.waitWarm(ctx) {
		informers.Lead(ctx, j.client, j.namespace, j.lead)
	}
}

func (j *Job) lead(ctx context.Context) {
	j.term.Store(&term{ctx, &controller{
		caches: j.caches, builder: j.builder, warn: j.warn, now: time.Now, failures: &j.Queue.failures, crowd: 300,
		statuses: informers.NewResource[statusUpdate](j.client, index.AuthPolicyResource()),
	}})
	j.Queue.Add(everything{})
	<-ctx.Done()
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.term.Store(nil)
	j.Queue.tasks.Store(0)
}

func (j *Job) sync(context.Context, everything) error {
	j.syncing.RLock()
	defer j.syncing.RUnlock()
	t := j.term.Load()
	if t == nil || t.ctx.Err() != nil {
		return nil
	}
	if err := j.caches.err(); err != nil {
		return err
	}
	if err := t.controller.begin(t.ctx); err != nil {
		return err
	}
	if after, again := t.controller.sync(t.ctx); again {
		j.Queue.AddAfter(everything{}, after)
	}
	j.Queue.tasks.Store(int64(t.controller.left))
	return nil
}

func (j *Job) goAhead(_ context.Context, namespace string) error {
	j.syncing.RLock()
	defer j.syncing.RUnlock()
	if t, routes := j.term.Load(), j.changes.take(namespace); t != nil && t.ctx.Err() == nil && j.caches.err() == nil {
		t.controller.goAhead(t.ctx, routes)
	}
	return nil
}
