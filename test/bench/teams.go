package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/load"
)

// teams measures what each shape that has been costly costs another team.
func teams(b *bench) error {
	for _, known := range load.Known() {
		if !strings.Contains(known.Name, b.match) {
			continue
		}
		c, err := b.costOf(known.Shape)
		if err != nil {
			return fmt.Errorf("%s: %w", known.Name, err)
		}
		b.report(known.Name, "1 s; 128 MiB", c.met(), "%s", c)
	}
	return nil
}

// randomTeams does the same for shapes that nobody has thought of, and lists those that miss a target.
func randomTeams(b *bench) error {
	var worst cost
	for seed := b.seed; seed < b.seed+uint64(b.shapes); seed++ {
		shape := load.Random(seed)
		c, err := b.costOf(shape)
		if err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
		if !c.met() {
			b.report(fmt.Sprintf("Seed %d: %s", seed, shape), "1 s; 128 MiB", false, "%s", c)
		}
		worst = cost{worst.written.max(c.written), worst.stored.max(c.stored), worst.refused + c.refused}
	}
	b.report(fmt.Sprintf("The worst of %d random shapes, from seed %d", b.shapes, b.seed), "1 s; 128 MiB", worst.met(), "%s", worst)
	return nil
}

// cost is that of a shape as it is written through the webhook, and on a fresh replica once all of it is stored.
type cost struct {
	written, stored burden
	refused         int
}

// burden has the longest that another team has waited, and the replica's peak memory.
// first is the wait just after the replica has been elected, which includes its first plan.
type burden struct{ seconds, mib, first float64 }

func (u burden) max(other burden) burden {
	return burden{max(u.seconds, other.seconds), max(u.mib, other.mib), max(u.first, other.first)}
}

func (c cost) met() bool {
	worst := c.written.max(c.stored)
	return worst.seconds <= 1 && worst.mib < 128
}

func (c cost) String() string {
	return fmt.Sprintf("%.2f s and %.0f MiB, with %d writes refused; all stored, %.2f s and %.0f MiB, and %.2f s for a new leader",
		c.written.seconds, c.written.mib, c.refused, c.stored.seconds, c.stored.mib, c.stored.first)
}

func (b *bench) store(o load.Object) error { return b.request(http.MethodPost, o.Path, []byte(o.JSON)) }

func (b *bench) storeAll(objects []load.Object) error {
	_, _, err := timed(1, len(objects), func(i int) error { return b.store(objects[i]) })
	return err
}

// withChart installs the chart with its default values.
func (b *bench) withChart(measure func(*cluster.Replica) error) error {
	return b.asInstalled(cluster.Options{}, func(d *cluster.Deployment) error { return measure(d.Replicas[0]) })
}

func (b *bench) prepare(s load.Shape) error {
	return errors.Join(b.installAuth(cluster.DomainGrants, cluster.ListenerSets, cluster.GRPCRoutes), b.storeAll(s.Platform()))
}

func (b *bench) installAuth(more ...cluster.CRD) error {
	// For five seconds after a CRD is established, the API server holds each create of its kind for two.
	defer time.Sleep(5 * time.Second)
	return b.InstallCRDs(b.ctx, append(more, cluster.AuthPolicies, cluster.EnvoyFilters)...)
}

func (b *bench) costOf(s load.Shape) (c cost, err error) {
	progress("  %s", s)
	err = b.onNewCluster(func(b *bench) error {
		// So many go through the webhook at most, to keep the run short. The rest is stored past it.
		const mostWritten = 5000
		var refused []load.Object
		all := s.Objects()
		written, rest := all[:min(len(all), mostWritten)], all[min(len(all), mostWritten):]
		write := func() error {
			for _, o := range written {
				if err := b.store(o); err != nil && strings.Contains(err.Error(), "denied the request") {
					refused = append(refused, o)
				} else if err != nil {
					return err
				}
			}
			return b.builds(s)
		}
		if err := b.prepare(s); err != nil {
			return err
		}
		if err := b.withChart(func(r *cluster.Replica) (err error) {
			c.written, err = b.besides(r, write)
			return err
		}); err != nil {
			return err
		}
		c.refused = len(refused)
		if err := b.storeAll(append(refused, rest...)); err != nil {
			return err
		}
		return b.withChart(func(r *cluster.Replica) (err error) {
			c.stored, err = b.besides(r, func() error { return nil })
			return err
		})
	})
	progress("    %s", c)
	return c, err
}

func (b *bench) builds(s load.Shape) error {
	if s.Secrets == 0 {
		return nil
	}
	_, _, err := timed(100, 200, func(i int) error { return b.store(load.Build(i)) })
	return err
}

// besides has another team add routes and HTTPProxies during some work, and then until the replica has caught up.
func (b *bench) besides(r *cluster.Replica, work func() error) (u burden, err error) {
	const pause, patience = 200 * time.Millisecond, 5 * time.Minute
	if err := r.WaitFor(b.ctx, func() error {
		if r.Metrics().Sum("hostwarden_leader") == 0 {
			return errors.New("it does not lead")
		}
		return nil
	}); err != nil {
		return u, err
	}
	protect := func() (float64, error) {
		objects, host := load.Bystander(int(b.created.Add(1)))
		return b.untilGenerated(host, func() error { return b.storeAll(objects) })
	}
	if u.first, err = protect(); err != nil {
		return u, err
	}
	busy, done := context.WithCancel(b.ctx)
	var working sync.WaitGroup
	var failure error
	working.Go(func() {
		defer done()
		failure = work()
		b.awaitIdle(r, patience)
	})
	for began := time.Now(); busy.Err() == nil && err == nil; {
		protected, routeErr := protect()
		_, answered, proxyErr := timed(1, 1, func(int) error { return b.CreateProxy(b.ctx, b.proxy("other")) })
		u.seconds, err = max(u.seconds, protected, answered), errors.Join(routeErr, proxyErr)
		if max(protected, answered) > 1 {
			progress("    after %.0f s, a route is protected in %.2f s and a create answered in %.2f", time.Since(began).Seconds(), protected, answered)
		}
		time.Sleep(pause)
	}
	working.Wait()
	var memoryErr error
	u.mib, memoryErr = peakMiB(r)
	return u, errors.Join(err, failure, memoryErr)
}

// awaitIdle waits until a replica has used less than a quarter of a processor for two seconds, or has only the other
// team's few writes left. Its memory grows until it has written all.
func (b *bench) awaitIdle(r *cluster.Replica, patience time.Duration) {
	var used []float64
	for end := time.Now().Add(patience); time.Now().Before(end) && b.ctx.Err() == nil; time.Sleep(time.Second) {
		seconds, _ := processorSeconds(r.Process) // the caller hears of a replica that has gone
		used = slices.Insert(used, 0, seconds)
		if len(used) > 2 && (used[0]-used[2] < 0.5 || r.Metrics().Sum("hostwarden_queue_depth") < 10) {
			return
		}
	}
}
