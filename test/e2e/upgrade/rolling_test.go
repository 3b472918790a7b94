//go:build history

package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// rollout plays the Deployment's controller and the kubelet for what helm installs.
type rollout struct {
	*e2e.Suite
	t          *testing.T
	deployment *cluster.Deployment
	load       *load
	protection *e2e.Protection
	steps      int
	// goingBack is set while the old chart keeps the checkout from writing its filters, so that no new route is guarded.
	goingBack bool

	mu sync.Mutex
	// running are the replicas whose readiness decides whether they get reviews.
	running []*cluster.Replica
}

// TestRollForwardAndBack is `make upgrade`. As in a cluster, helm changes the CRDs, roles and webhooks
// first, so each version also runs under the other's.
func TestRollForwardAndBack(t *testing.T) {
	for _, release := range tools.Releases() {
		t.Run(release.Version, func(t *testing.T) {
			built, err := release.Build(t.Context())
			e2e.Must(t, err)
			rollForwardAndBack(t, built, release.Version)
		})
	}
}

func rollForwardAndBack(t *testing.T, release tools.Built, version string) {
	checkout, err := tools.Hostwarden(t.Context())
	e2e.Must(t, err)
	r := &rollout{t: t, Suite: e2e.Own(t, append(cluster.NeighbourCRDs(), cluster.GRPCRoutes, cluster.ListenerSets, cluster.EnvoyFilters)...)}
	r.deployment, err = r.Prepare(cluster.Options{Replicas: 3, Binary: release.Binary})
	e2e.Must(t, err)
	e2e.RemoveAtEnd(t, r.deployment)
	released := r.helm("install", "hostwarden", release.Chart, "--create-namespace", "--set", "replicas=3")
	e2e.Must(t, r.deployment.Adopt(t.Context(), released))
	e2e.Must(t, r.deployment.Start(t.Context()))
	r.running = slices.Clone(r.deployment.Replicas)
	r.probeReadiness()

	r.PlayAuthorino(t)
	r.MustApply(t, "%s", read(t, "testdata/world.yaml"))
	r.protection = r.WatchProtection(t, protected...)
	r.protection.Await(t)
	r.load = startLoad(t, r.Suite)
	r.works("the release")

	// A short period has the token change under the load.
	objects := r.helm("upgrade", "hostwarden", "manifests/chart", "--reuse-values", "--set", "extraArgs={--path-token-period=20s}",
		"--set", "sourceSecrets.allNamespaces=true")
	r.works("the release under the new chart")
	r.roll("the checkout", checkout, objects)
	r.awaitTokens(true)
	awaitMigration(t, r.Suite)
	r.works("the checkout with a token")

	if version == "0.1.0" { // the changelog's first step, since that chart gives no right to Ingresses
		objects = r.helm("upgrade", "hostwarden", "manifests/chart", "--reuse-values", "--set", "fqdn.hostKinds={HTTPProxy}")
		r.roll("the checkout for HTTPProxies alone", checkout, objects)
		// The step ends with a wait of one --reservation-ttl.
		e2e.Must(t, wait.PollUntilContextTimeout(t.Context(), time.Second, 2*time.Minute, true, func(context.Context) (bool, error) {
			return readLedger(t, r.Suite).Version == 1, nil
		}))
	}
	r.awaitTokens(true)
	// Going back need not keep requests flowing, but it must open nothing.
	r.protection.AllowShut()
	r.undoBriefly(release.Binary, released)
	r.awaitTokens(true)
	objects = r.helm("rollback", "hostwarden", "1")
	r.goingBack = true
	r.works("the checkout under the old chart")
	r.roll("the release", release.Binary, objects)
	r.DeleteCheckoutsObjects(t)
	r.goingBack = false
	r.works("the release again")
	r.awaitTokens(version >= "0.3.0") // the first release that writes tokens itself

	r.load.finish()
	wantOneLeaderAtATime(t, r.deployment.Log())
	r.protection.Await(t)
	t.Logf("%d requests stayed protected through %d writes to generated objects", len(protected), r.protection.Revisions())
}

// helm runs a command, and returns the objects that are installed then.
func (r *rollout) helm(args ...string) []*unstructured.Unstructured {
	r.t.Helper()
	r.MustHelm(r.t, args...)
	objects, err := cluster.Parse(r.MustHelm(r.t, "get", "manifest", "hostwarden"))
	e2e.Must(r.t, err)
	e2e.Must(r.t, r.WaitForAdmission(r.t.Context()))
	return objects
}

func (r *rollout) awaitTokens(want bool) {
	r.t.Helper()
	e2e.Eventually(r.t, func() error {
		paths, err := r.Paths(r.t.Context())
		return errors.Join(err, paths.WantTokens(want))
	})
}

// undoBriefly is the start of a `kubectl rollout undo`, which leaves the webhook configurations to the replicas.
func (r *rollout) undoBriefly(binary string, objects []*unstructured.Unstructured) {
	old := r.add(binary, objects)
	r.works("a Pod of the release beside the checkout")
	r.retire(old)
}

// probeReadiness takes a replica out of the Service while it is not ready.
func (r *rollout) probeReadiness() {
	var wg sync.WaitGroup
	r.t.Cleanup(wg.Wait)
	wg.Go(func() {
		wait.UntilWithContext(r.t.Context(), func(context.Context) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, replica := range r.running {
				_, err := replica.Get("/readyz")
				replica.SetEndpoint(err == nil)
			}
		}, 200*time.Millisecond)
	})
}

// roll replaces the replicas one by one, each once its successor is ready.
func (r *rollout) roll(version, binary string, objects []*unstructured.Unstructured) {
	for i, old := range slices.Clone(r.running) {
		r.add(binary, objects)
		r.retire(old)
		r.works(fmt.Sprintf("%d of 3 on %s", i+1, version))
	}
}

func (r *rollout) add(binary string, objects []*unstructured.Unstructured) *cluster.Replica {
	next, err := r.deployment.AddReplica(r.t.Context(), binary, objects)
	e2e.Must(r.t, err)
	e2e.Must(r.t, next.Start(r.t.Context()))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running = append(r.running, next)
	return next
}

func (r *rollout) retire(old *cluster.Replica) {
	old.Signal(syscall.SIGTERM)
	if code := old.Wait(); code != 0 {
		r.t.Errorf("a replica exited with %d", code)
	}
	r.mu.Lock()
	r.running = slices.DeleteFunc(r.running, func(other *cluster.Replica) bool { return other == old })
	r.mu.Unlock()
	old.SetEndpoint(false)
	e2e.Must(r.t, old.DeletePod(r.t.Context()))
}

// works waits until every replica has judged races and the leader has guarded a new route.
func (r *rollout) works(stage string) {
	r.t.Helper()
	r.steps++
	manifests, request := guard(fmt.Sprint("step", r.steps), fmt.Sprintf("step%d.corp.test", r.steps))
	r.MustApply(r.t, "%s", manifests)
	if !r.goingBack {
		r.protection.Await(r.t, request)
	}

	reviews := func(replica *cluster.Replica) float64 {
		return replica.Metrics().Sum("hostwarden_reviews_total", `rule="fqdn"`)
	}
	for _, replica := range r.running {
		enough := reviews(replica) + 20
		e2e.Eventually(r.t, func() error {
			if _, err := replica.Get("/readyz?verbose"); err != nil {
				r.t.Fatalf("with %s a replica is not ready: %v", stage, err)
			}
			if reviews(replica) < enough && !r.t.Failed() {
				r.load.burst()
				return fmt.Errorf("with %s a replica gets no reviews", stage)
			}
			return nil
		})
	}
	if r.t.Failed() {
		r.t.Fatalf("failed with %s", stage)
	}
	r.t.Logf("ok with %s, after %d races", stage, r.load.races.Load())
}
