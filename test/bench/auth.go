package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const policyCount = 1000

func auth(b *bench) error {
	name := func(i int) string { return fmt.Sprintf("app-%04d", i) }
	if err := errors.Join(b.InstallCRDs(b.ctx, cluster.AuthPolicies), b.ApplyYAML(b.ctx, cluster.Gateway)); err != nil {
		return err
	}
	if _, _, err := timed(8, policyCount, func(i int) error {
		return b.ApplyYAML(b.ctx, cluster.Route(name(i), name(i)+".example.com")+cluster.Policy(name(i)))
	}); err != nil {
		return err
	}
	return b.with(cluster.Options{Proxied: true}, func(d *cluster.Deployment) error {
		r := d.Replicas[0]
		writes := func() []string { return slices.DeleteFunc(r.API.Writes(), isUpkeep) }
		// The writes that a change causes have no end that can be seen, so wait for a quiet second.
		quiet := func() {
			for before := -1; before != len(writes()) && b.ctx.Err() == nil; time.Sleep(time.Second) {
				before = len(writes())
			}
		}
		if err := r.WaitFor(b.ctx, func() error {
			if n := len(writes()); n < 3*policyCount {
				return fmt.Errorf("only %d writes so far", n)
			}
			return nil
		}); err != nil {
			return err
		}
		var took samples
		own, others := 0, 0
		for round := range b.rounds {
			quiet()
			changed, before := name(round*37%policyCount), len(writes())
			seconds, err := b.changeRoute(changed, fmt.Sprintf("moved-%d.example.com", round))
			if err != nil {
				return err
			}
			took = append(took, seconds)
			quiet()
			for _, write := range writes()[before:] {
				if strings.Contains(write, changed) {
					own++
				} else {
					others++
				}
			}
		}
		b.report("Route change to regenerated objects, among 1,000 policies", "at most 200 ms, no other write", took.median() <= 0.2 && others == 0,
			"%.0f ms; %.1f writes for that policy, %d for others", 1000*took.median(), float64(own)/float64(b.rounds), others)
		return nil
	})
}

// changeRoute returns the seconds from sending a route's new host until both generated objects have it.
func (b *bench) changeRoute(name, host string) (float64, error) {
	ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
	defer cancel()
	var watches []watch.Interface
	for _, resource := range []schema.GroupVersionResource{cluster.AuthConfigResource(), cluster.AuthorizationPolicyResource()} {
		list, err := b.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return 0, err
		}
		w, err := b.Dynamic.Resource(resource).Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
		if err != nil {
			return 0, err
		}
		watches = append(watches, w)
	}
	began := time.Now()
	if err := b.ApplyYAML(ctx, cluster.Route(name, host)); err != nil {
		return 0, err
	}
	for _, w := range watches {
		for seen := false; !seen; {
			event, open := <-w.ResultChan()
			if !open {
				return 0, fmt.Errorf("no generated object got the host %s", host)
			}
			seen = strings.Contains(fmt.Sprint(event.Object), host)
		}
	}
	return time.Since(began).Seconds(), nil
}
