package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/cmd/internal/metrics"
	"github.com/hostwarden/hostwarden/cmd/internal/version"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/webhook"
)

// maxUnreadableShown bounds the lines for each cache. The log names every such object.
const maxUnreadableShown = 10

const (
	readinessInterval = 250 * time.Millisecond
	// briefUnreadiness is less than the kubelet takes to notice. A new API's first list causes that much, on every replica at once.
	briefUnreadiness = 3 * time.Second
)

// errDoneWithout marks what does not hold readiness up.
var errDoneWithout = errors.New("the job goes on without it")

// check is one condition of readiness.
type check struct {
	name string
	err  func() error
}

func (s *Server) opsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", s.readyz)
	mux.Handle("GET /metrics", &s.metrics)
	return mux
}

// readiness returns one line a check: [+] holds, [-] is waited for, [ ] is an API that the
// replica does without, and [!] is a permission that some request was refused, or an unreadable object.
func (s *Server) readiness() (ready bool, lines []string) {
	ready = true
	for _, c := range s.checks {
		switch err := c.err(); {
		case err == nil:
			lines = append(lines, fmt.Sprintf("[+] %s: ok", c.name))
		case errors.Is(err, informers.ErrNotInstalled), errors.Is(err, errDoneWithout):
			lines = append(lines, fmt.Sprintf("[ ] %s: %v", c.name, err))
		default:
			ready = false
			lines = append(lines, fmt.Sprintf("[-] %s: %v", c.name, err))
		}
	}
	lines = slices.Compact(lines)
	for _, missing := range s.client.MissingPermissions() {
		lines = append(lines, "[!] "+missing)
	}
	for _, unreadable := range s.unreadable {
		objects := unreadable()
		for _, object := range objects[:min(len(objects), maxUnreadableShown)] {
			lines = append(lines, "[!] "+object)
		}
	}
	if s.isDraining() {
		return false, append(lines, "[-] shutting down")
	}
	return ready, lines
}

func (s *Server) readyz(w http.ResponseWriter, r *http.Request) {
	ready, lines := s.readiness()
	if !r.URL.Query().Has("verbose") {
		lines = nil
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if ready {
		lines = append(lines, "ok")
	} else {
		lines = append(lines, "not ready")
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = io.WriteString(w, strings.Join(lines, "\n")+"\n")
}

// followReadiness tells of each time that the replica turns ready or unready, until it shuts down.
func (s *Server) followReadiness(ctx context.Context) {
	var wasReady bool
	var lastReady time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ready, lines := s.readiness()
		if ready {
			lastReady = time.Now()
		}
		brief := !ready && time.Since(lastReady) < briefUnreadiness
		if ready == wasReady || brief || s.isDraining() {
			return
		}
		wasReady = ready
		if ready {
			klog.FromContext(ctx).Info("Ready")
			s.recovered()
		} else {
			waits := slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "[-]") })
			klog.FromContext(ctx).Info("Not ready; closing the webhook's connections", "reasons", waits)
		}
		select {
		case s.ready <- ready:
		case <-ctx.Done():
		}
	}, readinessInterval)
}

func (s *Server) isDraining() bool {
	select {
	case <-s.draining:
		return true
	default:
		return false
	}
}

// addCommonMetrics registers the metrics that belong to no job, and returns the observer of reviews.
func (s *Server) addCommonMetrics() webhook.Observer {
	s.metrics.Gauge(metrics.Desc{
		Name: "hostwarden_build_info", Help: "Always 1; the labels name the build.", Labels: []string{"version", "goversion"},
	}, func() float64 { return 1 }, version.String(), runtime.Version())
	s.metrics.Gauge(metrics.Desc{Name: "hostwarden_ready", Help: "1 if /readyz succeeds, else 0."}, func() float64 {
		if ready, _ := s.readiness(); ready {
			return 1
		}
		return 0
	})
	s.metrics.Gauge(metrics.Desc{Name: "hostwarden_missing_permissions", Help: "Permissions whose latest use was refused."},
		func() float64 { return float64(len(s.client.MissingPermissions())) })
	s.metrics.Gauge(metrics.Desc{Name: "go_goroutines", Help: "Goroutines that exist."},
		func() float64 { return float64(runtime.NumGoroutine()) })
	s.metrics.Gauge(metrics.Desc{Name: "go_gc_heap_live_bytes", Help: "Heap that was in use at the last garbage collection."},
		func() float64 {
			live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
			runtimemetrics.Read(live)
			return float64(live[0].Value.Uint64())
		})

	count := s.metrics.Counter(metrics.Desc{
		Name: "hostwarden_reviews_total", Help: "Admission reviews, by the rule that decided and the verdict.",
		Labels: []string{"rule", "verdict"},
	})
	measure := s.metrics.Histogram(metrics.Desc{
		Name: "hostwarden_review_duration_seconds", Help: "Time from the start of a review to its verdict.", Labels: []string{"rule"},
	}, []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10})
	return func(rule, outcome string, took time.Duration) {
		count(rule, outcome)
		measure(took.Seconds(), rule)
	}
}
