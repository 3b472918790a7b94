package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

const policyCount = 1000

// sharedGateway admits every namespace. The port of its TCP listener is a parameter, which every check names.
const sharedGateway = `---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: default}, spec: {gatewayClassName: istio,
 listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}, {name: db, port: %d, protocol: TCP}]}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: other}}
`

func appName(i int) string { return fmt.Sprintf("app-%04d", i) }

// inOther moves a route or a policy from the namespace default to another team's.
func inOther(manifests string) string {
	return strings.NewReplacer("namespace: default", "namespace: other", "{name: edge}", "{name: edge, namespace: default}").Replace(manifests)
}

func auth(b *bench) error {
	if err := errors.Join(b.installAuth(), b.ApplyYAML(b.ctx, fmt.Sprintf(sharedGateway, 5432))); err != nil {
		return err
	}
	progress("  storing %d policies", policyCount)
	if _, _, err := timed(8, policyCount, func(i int) error {
		return b.ApplyYAML(b.ctx, cluster.Route(appName(i), appName(i)+".example.com")+cluster.Policy(appName(i)))
	}); err != nil {
		return err
	}
	return b.with(cluster.Options{Proxied: true}, func(d *cluster.Deployment) error {
		r := d.Replicas[0]
		cold, err := b.behindBacklog(r, "cold", 0)
		if err != nil {
			return err
		}
		each := float64(len(work(r))) / float64(policyCount+b.rounds)
		b.report("API requests for each policy on a cold start", "at most 6", each <= 6, "%.1f", each)
		before := len(work(r))
		if err := b.ApplyYAML(b.ctx, fmt.Sprintf(sharedGateway, 5433)); err != nil {
			return err
		}
		edit, err := b.behindBacklog(r, "edit", before)
		if err != nil {
			return err
		}
		b.report("A new policy behind a backlog of 1,000", "at most 1 s", max(cold.median(), edit.median()) <= 1,
			"%.0f ms on a cold start, %.0f ms after an edit of their Gateway; the slowest %.0f ms", 1000*cold.median(), 1000*edit.median(), 1000*slices.Max(slices.Concat(cold, edit)))
		return b.routeChanges(r)
	})
}

// work returns a replica's requests so far, but for its upkeep.
func work(r *cluster.Replica) []string { return slices.DeleteFunc(r.API.Requests(), isUpkeep) }

// awaitQuiet waits for a second without a request, since the work that a change causes has no end that
// can be seen.
func (b *bench) awaitQuiet(r *cluster.Replica) {
	for before := -1; before != len(work(r)) && b.ctx.Err() == nil; time.Sleep(time.Second) {
		before = len(work(r))
	}
}

// behindBacklog times another team's new policies while the replica works through all the stored ones,
// and then lets it finish. done is the number of its requests before that work.
func (b *bench) behindBacklog(r *cluster.Replica, prefix string, done int) (took samples, err error) {
	if err := r.WaitFor(b.ctx, func() error {
		if len(work(r)) < done+100 {
			return errors.New("the backlog has not begun")
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for round := range b.rounds {
		name := fmt.Sprint(prefix, "-", round)
		seconds, err := b.untilGenerated(name+".example.org", func() error {
			return b.ApplyYAML(b.ctx, inOther(cluster.Route(name, name+".example.org")+cluster.Policy(name)))
		})
		if err != nil {
			return nil, err
		}
		took = append(took, seconds)
	}
	b.awaitQuiet(r)
	if requests := len(work(r)) - done; requests < policyCount {
		return nil, fmt.Errorf("there was no backlog: %d requests in all", requests)
	}
	return took, nil
}

func (b *bench) routeChanges(r *cluster.Replica) error {
	var took samples
	own, others := 0, 0
	for round := range b.rounds {
		changed, host, before := appName(round*37%policyCount), fmt.Sprintf("moved-%d.example.com", round), len(work(r))
		seconds, err := b.untilGenerated(host, func() error { return b.ApplyYAML(b.ctx, cluster.Route(changed, host)) })
		if err != nil {
			return err
		}
		took = append(took, seconds)
		b.awaitQuiet(r)
		for _, request := range work(r)[before:] {
			switch {
			case strings.HasPrefix(request, "GET "):
			case strings.Contains(request, "/app-") && !strings.Contains(request, changed), strings.Contains(request, "/other/"):
				others++
			default:
				own++
			}
		}
	}
	b.report("Route change to regenerated objects, among 1,000 policies", "at most 200 ms, no other write", took.median() <= 0.2 && others == 0,
		"%.0f ms; %.1f writes for that policy, %d for others", 1000*took.median(), float64(own)/float64(b.rounds), others)
	return nil
}

// untilGenerated returns the seconds from sending manifests until both generated objects have a host.
func (b *bench) untilGenerated(host string, send func() error) (float64, error) {
	ctx, cancel := context.WithTimeout(b.ctx, 3*time.Minute)
	defer cancel()
	seen := make(chan bool, 2)
	for _, resource := range []schema.GroupVersionResource{cluster.AuthConfigResource(), cluster.AuthorizationPolicyResource()} {
		list, err := b.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return 0, err
		}
		w, err := b.Dynamic.Resource(resource).Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
		if err != nil {
			return 0, err
		}
		go func() { seen <- delivers(w, host) }()
	}
	began := time.Now()
	if err := send(); err != nil {
		return 0, err
	}
	for range cap(seen) {
		if !<-seen {
			return 0, fmt.Errorf("no generated object got the host %s", host)
		}
	}
	return time.Since(began).Seconds(), nil
}

func delivers(w watch.Interface, text string) bool {
	defer w.Stop()
	for event := range w.ResultChan() {
		if obj, ok := event.Object.(*unstructured.Unstructured); ok && strings.Contains(fmt.Sprint(obj.Object["spec"]), text) {
			return true
		}
	}
	return false
}
