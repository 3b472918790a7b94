package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/load"
)

// growth compares the processor time for an input with that for ten times as much.
func growth(b *bench) error {
	hostless := func(routes, sets, policies int) load.Shape {
		return load.Shape{ListenerSets: sets, Listeners: 64, Routes: routes, Parents: sets, Naming: load.NoHosts, Policies: policies}
	}
	for _, row := range []struct {
		command, name string
		shape         func(times int) load.Shape
	}{
		{"diff", "10,000 routes with a policy each", func(n int) load.Shape { return load.Shape{Teams: n, Routes: 1000, Policies: 1000} }},
		{"check", "5,000 policies, 500 for each host", func(n int) load.Shape {
			return load.Shape{Teams: n, Routes: 500, Policies: 500, Naming: load.SameHosts}
		}},
		{"check", "5,000 routes with a ListenerSet each", func(n int) load.Shape {
			return load.Shape{Teams: n, Routes: 500, Policies: 500, ListenerSets: 500, Parents: 1}
		}},
		{"check", "5,000 routes of which a tenth name no host", func(n int) load.Shape {
			return load.Shape{Teams: n, Routes: 500, Policies: 500, Naming: load.SomeWithout}
		}},
		{"check", "300 routes without hosts on 30 ListenerSets, by routes", func(n int) load.Shape { return hostless(30*n, 30, 20) }},
		{"check", "the same, by listeners", func(n int) load.Shape { return hostless(300, 3*n, 20) }},
		{"check", "the same, by policies", func(n int) load.Shape { return hostless(300, 30, 2*n) }},
	} {
		if !strings.Contains(row.name, b.match) {
			continue
		}
		var took [2]samples
		for range b.rounds {
			for i, times := range []int{1, 10} {
				seconds, err := b.offline(row.command, row.shape(times))
				if err != nil {
					return err
				}
				took[i] = append(took[i], seconds)
			}
		}
		ratio := took[1].over(took[0])
		b.report(fmt.Sprintf("`%s` on %s", row.command, row.name), "at most 12", ratio.median() <= 12,
			"%s times a tenth: %.1f s against %.2f", ratio, took[1].median(), took[0].median())
	}
	return nil
}

// offline returns the processor time of check on a shape, or of diff between it and the same without one policy.
func (b *bench) offline(command string, s load.Shape) (float64, error) {
	dir, err := os.MkdirTemp("", "hostwarden-bench")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args := []string{command}
	for _, name := range map[string][]string{"check": {"new.yaml"}, "diff": {"old.yaml", "new.yaml"}}[command] {
		args = append(args, filepath.Join(dir, name))
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(load.Stream(append(s.Platform(), s.Objects()...))), 0o600))
		s.Policies--
	}
	cmd := exec.CommandContext(b.ctx, b.hostwarden, args...)
	out, runErr := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); err != nil || code != 0 && code != 1 {
		return 0, fmt.Errorf("%s: %w: %.500s", command, errors.Join(err, runErr), out)
	}
	return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), nil
}

// oneMorePolicy compares a replica's processor time for one more route and policy on a host that 100 share, and 1,000.
func oneMorePolicy(b *bench) error {
	const batch = 5
	var took [2]samples
	for i, count := range []int{100, 1000} {
		total := count + batch*b.rounds
		s := load.Shape{Naming: load.SameHosts, Routes: total, Policies: total}
		objects := s.Objects()
		add := func(b *bench, n int) error {
			// One namespace has no room for them all.
			namespace := []string{load.Team, "other"}[n%2]
			return b.storeAll([]load.Object{objects[n].In(namespace), objects[total+n].In(namespace)})
		}
		if err := b.onNewCluster(func(b *bench) error {
			if err := b.prepare(s); err != nil {
				return err
			}
			if _, _, err := timed(4, count, func(n int) error { return add(b, n) }); err != nil {
				return err
			}
			stop, err := b.playAuthorino()
			if err != nil {
				return err
			}
			defer stop()
			return b.withChart(func(r *cluster.Replica) error {
				b.awaitStill(r, 5*time.Second)
				for round := range b.rounds {
					before, beforeErr := processorSeconds(r.Process)
					_, _, err := timed(1, batch, func(n int) error {
						defer b.awaitStill(r, 500*time.Millisecond)
						return add(b, count+round*batch+n)
					})
					after, afterErr := processorSeconds(r.Process)
					if err := errors.Join(beforeErr, err, afterErr); err != nil {
						return err
					}
					took[i] = append(took[i], (after-before)/batch)
				}
				if left := r.Metrics().Sum("hostwarden_authpolicies_not_enforced"); left > 0 {
					return fmt.Errorf("%.0f of the policies on the shared host are not enforced", left)
				}
				return nil
			})
		}); err != nil {
			return err
		}
	}
	ratio := took[1].over(took[0])
	b.report("One more route and policy on a host that 1,000 share", "at most 2", ratio.median() <= 2,
		"%s times that among 100: %.0f ms against %.0f", ratio, 1000*took[1].median(), 1000*took[0].median())
	return nil
}

// awaitStill waits until a replica has used no more than a tick of processor time for a while.
func (b *bench) awaitStill(r *cluster.Replica, while time.Duration) {
	const tick = 0.015
	for before := -1.0; b.ctx.Err() == nil; time.Sleep(while) {
		now, err := processorSeconds(r.Process)
		if err != nil || now-before < tick*max(1, while.Seconds()) {
			return
		}
		before = now
	}
}

// playAuthorino reports each AuthConfig ready as it is written, until stop is called.
func (b *bench) playAuthorino() (stop func(), err error) {
	w, err := b.Dynamic.Resource(cluster.AuthConfigResource()).Watch(b.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	suite := e2e.Suite{Cluster: b.Cluster}
	go func() {
		for event := range w.ResultChan() {
			if config, ok := event.Object.(*unstructured.Unstructured); ok {
				_ = suite.ReportReady(b.ctx, config) // a conflict has its own event
			}
		}
	}()
	return w.Stop, nil
}
