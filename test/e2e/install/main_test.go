// Package install tests the chart, the certificates and the running of hostwarden on a real API server.
package install

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

var s e2e.Suite

func TestMain(m *testing.M) { os.Exit(s.Main(m, cluster.NeighbourCRDs()...)) }

// load creates HTTPProxies from four clients until it is stopped.
type load struct {
	t       *testing.T
	created atomic.Int64
	stop    func()
}

// startLoad fails the test for any create that fails.
func startLoad(t *testing.T) *load {
	const most = 20_000
	l, namespace := &load{t: t}, s.Namespace(t)
	var stopped atomic.Bool
	var wg sync.WaitGroup
	wg.Go(func() {
		cluster.Parallel(4, most, func(i int) {
			if stopped.Load() {
				return
			}
			name := fmt.Sprint("p", i)
			if err := s.CreateProxy(t.Context(), cluster.Proxy(namespace, name, "contour", name+"."+namespace+".example.com")); err != nil && !stopped.Swap(true) {
				t.Errorf("a create failed: %v", err)
			}
			l.created.Add(1)
		})
	})
	l.stop = func() { stopped.Store(true); wg.Wait() }
	t.Cleanup(l.stop)
	return l
}

// progress waits until some more objects have been created.
func (l *load) progress() {
	l.t.Helper()
	target := l.created.Load() + 40
	e2e.Eventually(l.t, func() error {
		if l.created.Load() < target && !l.t.Failed() {
			return fmt.Errorf("the load stands at %d creates", l.created.Load())
		}
		return nil
	})
}

// enforces fails the test unless the API server gets a verdict on a duplicate host from hostwarden.
func enforces(t *testing.T, s *e2e.Suite) {
	t.Helper()
	namespace := s.Namespace(t)
	s.Create(t, cluster.Proxy(namespace, "a", "contour", namespace+".example.com")).Admitted(t)
	s.Create(t, cluster.Proxy(namespace, "b", "contour", namespace+".example.com")).Refused(t, "is held by")
}
