package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// awaitRecovery waits until all is as it should be after the faults, or says what is not.
func (s *soak) awaitRecovery(ctx context.Context) error {
	return s.deployment.Replicas[0].WaitFor(ctx, func() error {
		sleep(ctx, time.Second)
		if pending := s.deployment.Sum("hostwarden_pending_reservations"); pending > 0 {
			return fmt.Errorf("%v reservations are pending", pending)
		}
		holders, err := s.Holders(ctx, "")
		if duplicates := holders.Duplicates(); err == nil && duplicates != nil {
			err = fmt.Errorf("duplicates are stored: %v", duplicates)
		}
		for _, r := range s.deployment.Replicas {
			s.deployment.Only(r)
			_, failed := s.Proxies("default").Create(ctx, cluster.Proxy("default", "trial", "contour", "trial.example.com"),
				metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			err = errors.Join(err, failed)
		}
		return errors.Join(err, s.checkGenerated(ctx))
	})
}

var routeHost = regexp.MustCompile(`app-\d+-\d\.example\.org`)

// hostsByName returns, for each object of a resource, the route hosts in its spec.
func (s *soak) hostsByName(ctx context.Context, resource schema.GroupVersionResource) (map[string]string, error) {
	list, err := s.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	hosts := map[string]string{}
	for _, item := range list.Items {
		if strings.Contains(fmt.Sprint(item.Object["spec"]), "hosts:[open/") {
			continue // the Gateway's AuthConfig for what is open belongs to no policy
		}
		hosts[item.GetName()] = fmt.Sprint(sets.List(sets.New(routeHost.FindAllString(fmt.Sprint(item.Object["spec"]), -1)...)))
	}
	return hosts, nil
}

// checkGenerated wants one object of each generated kind for every route with a policy, and no other.
func (s *soak) checkGenerated(ctx context.Context) error {
	routes, routesErr := s.hostsByName(ctx, routeResource)
	policies, err := s.hostsByName(ctx, policyResource)
	err = errors.Join(routesErr, err)
	var want []string
	for name, hosts := range routes {
		if policies[name] != "" {
			want = append(want, hosts)
		}
	}
	slices.Sort(want)
	for _, resource := range []schema.GroupVersionResource{cluster.AuthConfigResource(), cluster.AuthorizationPolicyResource()} {
		generated, failed := s.hostsByName(ctx, resource)
		if diff := cmp.Diff(want, slices.Sorted(maps.Values(generated))); failed == nil && diff != "" {
			failed = fmt.Errorf("%s (-lost +orphaned):\n%s", resource.Resource, diff)
		}
		err = errors.Join(err, failed)
	}
	return err
}

// usage is what the first replica holds at rest.
type usage struct{ heapMiB, goroutines float64 }

// sample takes the least of several readings, since reviews and writes are still ending.
func (s *soak) sample(ctx context.Context) usage {
	var heap, goroutines []float64
	for range 10 {
		sleep(ctx, 500*time.Millisecond)
		s.deployment.Service.Drain()
		metrics := s.deployment.Replicas[0].Metrics()
		heap, goroutines = append(heap, metrics.Sum("go_gc_heap_live_bytes")/(1<<20)), append(goroutines, metrics.Sum("go_goroutines"))
	}
	return usage{slices.Min(heap), slices.Min(goroutines)}
}

func (u usage) String() string {
	return fmt.Sprintf("%.1f MiB of live heap and %.0f goroutines", u.heapMiB, u.goroutines)
}

// flatSince allows for the workers that the replica starts if it becomes the leader.
func (u usage) flatSince(early usage) error {
	if u.goroutines == 0 || early.goroutines == 0 || u.heapMiB > early.heapMiB+3 || u.goroutines > early.goroutines+20 {
		return fmt.Errorf("usage is not flat: from %s to %s", early, u)
	}
	return nil
}

func (s *soak) casUsed() int {
	return len(sets.New(regexp.MustCompile(`certificate" ca="[^"]+`).FindAllString(s.deployment.Replicas[0].Log(), -1)...))
}
