package authpolicies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/lists"
)

var errUnsettled = errors.New("it is not stored as it was written; exempt the generated objects from mutating webhooks")

// pass is one plan, and the writes that follow from it.
type pass struct {
	*controller
	stored  *plan.Stored
	cluster *auth.Cluster
	next    *plan.Plan
	// confirmed has the live reads that several writes share.
	confirmed sync.Map
}

func (c *controller) plan() *pass {
	// The stored objects are read first, so that a policy is no older than the objects that were made from it.
	stored, objects := c.caches.stored(c.caches.listGenerated()), c.caches.objects(c.caches.listRoutes(), c.caches.policies.list())
	c.forgetSchemeVerdicts(objects)
	c.applySchemeVerdicts(objects)
	stored.Inform(&objects, cmp.Or(c.overview.Load(), &overview{}).outdated)
	failed := map[generated.ID]string{}
	for id, a := range c.attempts {
		if a.failures < persistent {
			continue
		}
		failed[id] = a.failure.Error()
		config, p := stored.ConfigOf(a.owner), objects.Policies[a.owner]
		if id.Kind == generated.Config && config != nil && p != nil && config.SchemeDigest != p.SchemeDigest {
			objects.Outdated[a.owner] = true
		}
	}
	cluster := c.builder.Build(objects)
	next := plan.Next(cluster, stored, failed)
	c.overview.Store(&overview{cluster.Used, objects.Outdated, len(stored.Objects)+len(objects.Policies) >= c.crowd && next.Ordinary()})
	return &pass{controller: c, stored: stored, cluster: cluster, next: next}
}

func (p *pass) tasks() []*task {
	return slices.Concat(lists.Map(p.next.Steps, p.taskFor), p.schemeTasks(), p.statusTasks())
}

func (p *pass) taskFor(step plan.Step) *task {
	t := &task{id: step.ID, payer: step.Payer, priority: priorityOf(step)}
	if step.Want != nil {
		t.owner = step.Want.Owner
	}
	if step.Delayed {
		t.delay = p.delayLeft(step.ID)
	}
	t.run = func(ctx context.Context) error {
		if err := p.confirm(ctx, step); err != nil {
			return err
		}
		return p.write(ctx, step)
	}
	return t
}

// delayLeft counts from when a step of an upgrade was first possible. Each new host holds it up for a moment, and a team
// that keeps adding hosts must not keep it waiting.
func (c *controller) delayLeft(id generated.ID) time.Duration {
	if c.possibleSince == nil {
		c.possibleSince = map[generated.ID]time.Time{}
	}
	if _, known := c.possibleSince[id]; !known {
		c.possibleSince[id] = c.now()
	}
	return istioDelay - c.now().Sub(c.possibleSince[id])
}

// afterWrites is the priority of what protects nothing.
const afterWrites = 6

// priorityOf has what finishes a policy's protection go before what begins another's. Creations go before updates, of
// which another team's listener can cause one for every check.
func priorityOf(step plan.Step) int {
	order := []generated.Kind{generated.Check, generated.Filter, generated.Config}
	switch {
	case step.Want == nil:
		return afterWrites
	case step.Want.Owner.Name == "":
		return 0 // other namespaces may be waiting for it
	case step.Stored != nil:
		return len(order) + slices.Index(order, step.ID.Kind)
	}
	return slices.Index(order, step.ID.Kind)
}

func (p *pass) write(ctx context.Context, step plan.Step) (err error) {
	objects := p.caches.generated[step.ID.Kind]
	if step.Want == nil {
		err = objects.remove(ctx, step.Stored)
	} else {
		err = p.put(ctx, objects, step)
	}
	// A write whose answer was lost may have been stored, and the order of the next ones rests on that.
	if err != nil {
		if failure := objects.refresh(ctx, step.ID.NamespacedName, step.Stored); failure != nil {
			return fmt.Errorf("writing %s: %w", step.ID, errors.Join(err, failure))
		}
	}
	switch logger := klog.FromContext(ctx).V(2).WithValues("kind", step.ID.Kind, "object", step.ID.NamespacedName); {
	case lostRace(err, step.ID.Name):
		return errStale
	case err != nil:
		return fmt.Errorf("writing %s: %w", step.ID, err)
	case step.Want == nil:
		logger.Info("Deleted generated object")
	default:
		logger.Info("Wrote generated object", "new", step.Stored == nil)
	}
	return nil
}

func (p *pass) put(ctx context.Context, objects *resource[generated.Object], step plan.Step) error {
	answer, err := objects.put(ctx, step.Want.Over(step.Stored, p.stored.Definition))
	if problem := schemeProblem(err); problem != "" && step.ID.Kind == generated.Config {
		if policy := p.cluster.Policies[step.Want.Owner]; policy != nil {
			p.schemes.Store(step.Want.Owner, schemeVerdict{policy.SchemeDigest, problem, p.now()})
		}
		return errors.New(problem) // the API server's own words may quote a secret
	}
	if err == nil && !step.Want.Matches(answer) {
		return errUnsettled
	}
	return err
}
