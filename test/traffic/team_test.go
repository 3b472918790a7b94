//go:build traffic

package traffic

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
	"github.com/hostwarden/hostwarden/test/internal/stack"
)

// These helpers are for what a case cannot say: loops, and what holds at every moment.

const (
	anonymous = "authentication: {everyone: {anonymous: {}}}"
	// watchedLabel is on the Secrets whose changes Authorino sees.
	watchedLabel = "authorino.kuadrant.io/managed-by: authorino"
	// patience is how long a wrong answer or report is given to appear.
	patience = 1500 * time.Millisecond
)

// keys is a scheme that takes one API key.
func keys(key string) string {
	return fmt.Sprintf("authentication: {keys: {apiKey: {selector: {matchLabels: {key: %s, %s}}}}}", key, watchedLabel)
}

// apply writes manifests, with all that they take for granted.
func apply(t *testing.T, format string, args ...any) {
	t.Helper()
	objects, err := cluster.Parse("---\n" + fmt.Sprintf(format, args...))
	e2e.Must(t, err)
	e2e.Must(t, site.Provide(t.Context(), objects))
	for _, obj := range objects {
		e2e.Must(t, write{object: obj}.do(t.Context(), true))
	}
}

// withGateway adds platform/shared, for *.corp.example on port 8080.
func withGateway(t *testing.T) {
	t.Helper()
	apply(t, `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: shared, namespace: platform},
		spec: {gatewayClassName: istio, listeners: [
			{name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}]}}`)
	e2e.Must(t, site.Settle(t.Context()))
}

// get is a request for a host under corp.example.
func get(host, path string) stack.Request {
	return stack.Request{Method: "GET", Target: path, Host: host + ".corp.example", Port: 8080}
}

// team is a route, its backend and its policy, which all have one name.
type team struct {
	t               *testing.T
	namespace, name string
}

func (tm team) route(path string, hosts ...string) team {
	tm.t.Helper()
	apply(tm.t, `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %[1]s, namespace: %[2]s},
		spec: {parentRefs: [{name: shared, namespace: platform}], hostnames: ["%[3]s.corp.example"],
			rules: [{matches: [{path: {value: %[4]s}}], backendRefs: [{name: %[1]s, port: 80}]}]}}`,
		tm.name, tm.namespace, strings.Join(hosts, `.corp.example", "`), path)
	return tm
}

const policyTemplate = `{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: %[1]s, namespace: %[2]s},
	spec: {targetRef: {kind: HTTPRoute, name: %[1]s}, authScheme: {%[3]s}}}`

func (tm team) policy(scheme string) team {
	tm.t.Helper()
	apply(tm.t, policyTemplate, tm.name, tm.namespace, scheme)
	return tm
}

func (tm team) policyObject(scheme string) *unstructured.Unstructured {
	return e2e.Object(tm.t, policyTemplate, tm.name, tm.namespace, scheme)
}

// holds reports whether a condition is true for the policy's generation.
func (tm team) holds(condition string) bool {
	return strings.HasPrefix(conditionOf(tm.t, tm.namespace+"/"+tm.name, condition), "True")
}

// await returns at the first moment at which a condition holds, so that what follows tests its truth.
func (tm team) await(condition string) team {
	tm.t.Helper()
	holds := func(context.Context) (bool, error) { return tm.holds(condition), nil }
	if wait.PollUntilContextTimeout(tm.t.Context(), 2*time.Millisecond, time.Minute, true, holds) != nil {
		tm.t.Fatalf("%s of %s/%s stays %q", condition, tm.namespace, tm.name, conditionOf(tm.t, tm.namespace+"/"+tm.name, condition))
	}
	return tm
}

func gets(r stack.Request, statuses ...int) error {
	if answer := site.Send(r); !slices.Contains(statuses, answer.Status) {
		return fmt.Errorf("%s => %s, want one of %v", r, answer, statuses)
	}
	return nil
}

func eventually(t *testing.T, r stack.Request, statuses ...int) {
	t.Helper()
	e2e.Eventually(t, func() error { return gets(r, statuses...) })
}

// always calls check again and again until stop or the end of the test, and fails the test at its first error.
func always(t *testing.T, check func() error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			if err := check(); err != nil {
				t.Errorf("for a moment, %v", err)
				cancel()
			}
		}, 2*time.Millisecond)
	})
	stop = func() { cancel(); wg.Wait() }
	t.Cleanup(stop)
	return stop
}

// neverReaches fails the test if a request ever gets through to a backend.
func neverReaches(t *testing.T, backend string, requests ...stack.Request) {
	always(t, func() error {
		for _, r := range requests {
			if answer := site.Send(r); answer.Backend == backend {
				return fmt.Errorf("%s => %s", r, answer)
			}
		}
		return nil
	})
}
