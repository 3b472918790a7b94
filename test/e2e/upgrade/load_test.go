//go:build history

package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const racers = 4

// load races for hosts and edits a protected route's policy. Any write that fails, but for the loser of
// a race, fails the test.
type load struct {
	*e2e.Suite
	t            *testing.T
	races, edits atomic.Int64
	stop         func()

	mu sync.Mutex
	// hosts is what etcd holds now, by key.
	hosts     map[string]string
	revisions int
}

func startLoad(t *testing.T, s *e2e.Suite) *load {
	l := &load{Suite: s, t: t, hosts: map[string]string{}}
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	var writers, follower sync.WaitGroup
	l.stop = func() { cancel(); writers.Wait() }
	t.Cleanup(func() { l.stop(); follower.Wait() })
	follower.Go(func() {
		if err := s.FollowEtcd(t.Context(), "/registry/projectcontour.io/httpproxies/", l.see); !errors.Is(err, context.Canceled) {
			t.Errorf("reading etcd's history: %v", err)
		}
	})
	repeat := func(period time.Duration, write func() error) {
		writers.Go(func() {
			wait.UntilWithContext(ctx, func(context.Context) {
				if err := write(); err != nil && ctx.Err() == nil {
					t.Error(err)
					cancel()
				}
			}, period)
		})
	}
	for i := range racers {
		repeat(100*time.Millisecond, func() error { return l.race(fmt.Sprintf("race%d.example.com", i)) })
	}
	repeat(500*time.Millisecond, l.edit)
	return l
}

// burst makes the API server open new connections, without which a new replica would get no review.
func (l *load) burst() {
	const races = 16
	cluster.Parallel(races, races, func(i int) {
		if err := l.race(fmt.Sprintf("burst%d.example.com", i)); err != nil {
			l.t.Error(err)
		}
	})
}

// race has three clients want a host that was just freed. Exactly one must get it.
func (l *load) race(host string) error {
	ctx, name := l.t.Context(), fmt.Sprint("race", l.races.Add(1))
	namespaces := []string{"shop", "blog", "default"}
	results := make([]error, len(namespaces))
	cluster.Parallel(len(namespaces), len(namespaces), func(i int) {
		results[i] = l.CreateProxy(ctx, cluster.Proxy(namespaces[i], name, "contour", host))
	})
	var winners []string
	for i, err := range results {
		if err == nil {
			winners = append(winners, namespaces[i])
		} else if !strings.Contains(err.Error(), "choose another host") {
			return fmt.Errorf("a create failed: %w", err)
		}
	}
	if len(winners) != 1 {
		return fmt.Errorf("%s has the winners %v: %w", host, winners, errors.Join(results...))
	}
	return l.Proxies(winners[0]).Delete(ctx, name, metav1.DeleteOptions{})
}

// edit makes whichever version leads rewrite both objects of a watched host.
func (l *load) edit() error {
	n := l.edits.Add(1)
	return l.ApplyYAML(l.t.Context(), fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: api, namespace: shop},
 spec: {parentRefs: [{name: public, namespace: gateways}], hostnames: [api.corp.test, api%d.corp.test], rules: [{matches: [{path: {value: /v1}}]}]}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: api, namespace: shop},
 spec: {targetRef: {kind: HTTPRoute, name: api}, authScheme: {authentication: {customers: {apiKey: {selector: {matchLabels: {group: v%d, authorino.kuadrant.io/managed-by: authorino}}}}}}}}`, n%3, n))
}

// see looks for a duplicate at every revision.
func (l *load) see(key string, value []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revisions++
	if delete(l.hosts, key); len(value) == 0 {
		return
	}
	var proxy struct {
		Spec struct{ VirtualHost struct{ FQDN string } }
	}
	if err := json.Unmarshal(value, &proxy); err != nil {
		l.t.Error(err)
	}
	for other, host := range l.hosts {
		if host == proxy.Spec.VirtualHost.FQDN {
			l.t.Errorf("%s and %s both have %s", key, other, host)
		}
	}
	l.hosts[key] = proxy.Spec.VirtualHost.FQDN
}

// finish stops the writes, and waits until all of them have been judged and the ledger is empty.
func (l *load) finish() {
	l.stop()
	e2e.Eventually(l.t, func() error {
		stored := readLedger(l.t, l.Suite)
		l.mu.Lock()
		defer l.mu.Unlock()
		if int64(l.revisions) != 2*l.races.Load() || stored.Version != 1 || len(stored.Claims) > 0 {
			return fmt.Errorf("%d races have left %d revisions, and the ledger %v", l.races.Load(), l.revisions, stored)
		}
		return nil
	})
	l.t.Logf("%d races had one winner each, %d edits of a policy passed, and no revision held a duplicate", l.races.Load(), l.edits.Load())
}
