package authpolicies

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

const (
	workers = 8
	// istioDelay is the time that Istio gets to apply one step of an upgrade before the next.
	istioDelay = 3 * time.Second
	// persistent is the number of failures after which nothing waits for a write any more, and the status reports it.
	persistent = 3
	// resync finds an API or a right that has come, of which no event tells if there is no object yet.
	resync = 2 * time.Second
)

// controller is the reconciler for one term of a leader. Each sync plans for the whole cluster from the caches, and
// makes writes for a moment. So nothing has to work out whom a change affects.
type controller struct {
	caches   *caches
	builder  auth.Builder
	statuses client[statusUpdate]
	warn     func(informers.Warning)
	now      func() time.Time
	// failures counts the writes that have failed.
	failures *atomic.Uint64

	begun bool
	// left is the number of tasks in the latest plan. attempts has those of them that have failed or are delayed, and
	// the workers hold mu for it.
	left     int
	mu       sync.Mutex
	attempts map[generated.ID]*attempt
	// possibleSince has an entry for each delayed step of this term.
	possibleSince map[generated.ID]time.Time
	// overview is that of the latest plan, or nil.
	overview atomic.Pointer[overview]
	// crowd is the number of policies and generated objects from which a change gains by going ahead.
	crowd int
	// schemes maps the name of a policy to the schemeVerdict on its scheme, if a write has failed for that.
	schemes sync.Map
}

// task is one write, or one dry run.
type task struct {
	id    generated.ID
	owner types.NamespacedName
	// payer is the namespace whose turn it takes, and within that the lowest priority goes first.
	payer    string
	priority int
	// delay is how long it must have been due.
	delay time.Duration
	run   func(context.Context) error
}

// attempt is what has come of a task so far.
type attempt struct {
	owner     types.NamespacedName
	notBefore time.Time
	tries     int
	// failure is the latest error, and failures counts those in a row. A race that was lost is none.
	failure  error
	failures int
}

// begin comes before the first sync of a term. The order of the writes rests on what the last leader has stored, which
// this replica's caches may not show yet.
func (c *controller) begin(ctx context.Context) error {
	if c.begun {
		return nil
	}
	for _, objects := range c.caches.generated {
		if objects.lister.Err() != nil {
			continue
		}
		if err := objects.catchUp(ctx); err != nil {
			return err
		}
	}
	c.begun = true
	return nil
}

// sync returns how soon it is due again, or false if only after a change.
func (c *controller) sync(ctx context.Context) (after time.Duration, again bool) {
	// Most clusters with many routes have no policy, and must not pay for a plan at each change.
	if len(c.caches.policies.list()) == 0 && !slices.ContainsFunc(c.caches.listGenerated(), (*generated.Object).Ours) {
		c.attempts, c.left = nil, 0
		return 0, false
	}
	began := c.now()
	pass := c.plan()
	due, after := c.schedule(pass.tasks())
	planning := c.now().Sub(began)
	klog.FromContext(ctx).V(4).Info("Planned the auth objects", "policies", len(pass.cluster.Policies), "due", len(due), "took", planning)
	if len(due) == 0 {
		// A stream of changes that need no write must not take a whole processor.
		select {
		case <-time.After(planning):
		case <-ctx.Done():
		}
		return after, c.left > 0 || pass.stored.NoFilters != nil && len(pass.cluster.Policies) > 0
	}
	// The next plan follows soon, so one team's many writes hold another's up by no more than this.
	deadline := c.now().Add(max(planning, 20*time.Millisecond))
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(workers, len(due)) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(due) && (i < workers || c.now().Before(deadline)); i = int(next.Add(1)) - 1 {
				c.run(ctx, due[i])
			}
		})
	}
	running.Wait()
	return 0, true
}

// schedule returns the tasks that are due, the namespaces in turn, and how long it is until another is.
func (c *controller) schedule(tasks []*task) (due []*task, wait time.Duration) {
	now, wait := c.now(), resync
	attempts, byPayer := map[generated.ID]*attempt{}, map[string][]*task{}
	for _, t := range tasks {
		a := c.attempts[t.id]
		if a == nil && t.delay > 0 {
			a = &attempt{owner: t.owner, notBefore: now.Add(t.delay)}
		}
		if a != nil {
			attempts[t.id] = a
		}
		if a != nil && a.notBefore.After(now) {
			wait = min(wait, a.notBefore.Sub(now))
		} else {
			byPayer[t.payer] = append(byPayer[t.payer], t)
		}
	}
	c.attempts, c.left = attempts, len(tasks)
	// Who asks for the least goes first.
	queues := slices.SortedFunc(maps.Values(byPayer), func(a, b []*task) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a[0].payer, b[0].payer))
	})
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b *task) int { return cmp.Compare(a.priority, b.priority) })
	}
	for turn := 0; len(queues) > 0; turn++ {
		for _, queue := range queues {
			due = append(due, queue[turn])
		}
		queues = slices.DeleteFunc(queues, func(queue []*task) bool { return len(queue) == turn+1 })
	}
	return due, wait
}

// run has a task that fails tried again after 20 ms at first, and 10 s at most.
func (c *controller) run(ctx context.Context, t *task) {
	err := t.run(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil || ctx.Err() != nil {
		delete(c.attempts, t.id)
		return
	}
	a := cmp.Or(c.attempts[t.id], &attempt{owner: t.owner})
	c.attempts[t.id] = a
	logger, longest := klog.FromContext(ctx).WithValues("object", t.id), 10*time.Second
	if errors.Is(err, errStale) {
		longest = time.Second
	} else {
		a.failure, a.failures = err, a.failures+1
		c.failures.Add(1)
	}
	a.tries, a.notBefore = a.tries+1, c.now().Add(min(20*time.Millisecond<<min(a.tries, 10), longest))
	if a.failures < persistent {
		logger.V(4).Info("Write failed; retrying", "reason", err)
	} else {
		logger.Error(err, "Write keeps failing; retrying")
	}
}
