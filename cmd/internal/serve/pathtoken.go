package serve

import (
	"context"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/cmd/internal/metrics"
	"github.com/hostwarden/hostwarden/informers/authority"
	"github.com/hostwarden/hostwarden/informers/pathtoken"
)

// addPathToken makes the webhook check each request's path, and returns what keeps the token.
func (s *Server) addPathToken(cluster *authority.Cluster) authority.Sync {
	opts := pathtoken.Options{
		Namespace: s.opts.Namespace, ConfigName: s.opts.WebhookConfigName, Hosts: s.opts.TLSHosts, Period: s.opts.PathTokenPeriod,
	}
	keeper, gate := pathtoken.NewKeeper(s.client, opts), pathtoken.NewGate(s.client, opts)
	for _, watch := range cluster.Watches {
		watch.OnChange(func(_, _ *metav1.PartialObjectMetadata) { gate.Refresh() })
	}
	keeper.Pods.OnChange(func(_, _ *metav1.PartialObjectMetadata) { cluster.Refresh() })
	// During a rollback, a replica runs under an older chart's roles.
	s.addOptionalCaches("path-token", keeper.Pods)
	s.addTask(gate.Run)
	s.recovered = func() {
		keeper.OutageEnded()
		cluster.Refresh()
	}

	var forbidden atomic.Uint64
	s.webhook.AcceptsPath = func(ctx context.Context, path string) (bool, error) {
		accepted, err := gate.Accepts(ctx, path)
		if !accepted && err == nil {
			forbidden.Add(1)
		}
		return accepted, err
	}
	s.metrics.Total(metrics.Desc{
		Name: "hostwarden_forbidden_requests_total", Help: "Requests that got 403, since no webhook configuration names their path.",
	}, func() float64 { return float64(forbidden.Load()) })
	s.metrics.Gauge(metrics.Desc{Name: "hostwarden_plain_path_open", Help: "1 while a caller needs no token, else 0."}, func() float64 {
		if gate.Open() {
			return 1
		}
		return 0
	})
	return keeper.Sync
}
