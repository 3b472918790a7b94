package serve

import (
	"fmt"
	"time"

	"github.com/hostwarden/hostwarden/cmd/internal/metrics"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/informers/duplicates"
	"github.com/hostwarden/hostwarden/informers/hostcache"
	"github.com/hostwarden/hostwarden/informers/reservations"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/webhook"
)

// handoverLinger is how long a handover may take before it is reported, unless --reservation-ttl is less.
const handoverLinger = 30 * time.Second

func (s *Server) addFQDN() error {
	const job = string(options.FQDN)
	caches := hostcache.New(s.client, hostcache.Config{
		Rules: s.opts.Competition(), DenyUngranted: s.opts.DenyUngranted, Warned: s.opts.WarnNamespaces,
	})
	reserver := reservations.New(s.client, caches, reservations.Config{
		TTL: s.opts.ReservationTTL, Namespace: s.opts.Namespace, InMemory: s.opts.MemoryReservations,
	})
	reporter := duplicates.NewReporter(caches, s.events, min(handoverLinger, s.opts.ReservationTTL))

	required, optional := caches.Informers()
	for _, informer := range required {
		s.addCaches(job, informer)
	}
	if reserver.Lease != nil {
		s.addCaches(job, reserver.Lease)
	}
	for _, informer := range optional {
		s.addOptionalCaches(job, informer)
	}
	for _, informer := range caches.Unawaited() {
		s.addCache(job, informer, func() error {
			if err := informer.Err(); err != nil {
				return fmt.Errorf("%w; %w", err, errDoneWithout)
			}
			return nil
		})
	}
	s.checks = append(s.checks, check{job + "/reservations", reserver.Err})
	s.addTask(reporter.Run)
	s.addTask(reserver.Run)
	s.addQueue(reserver.Queue)
	for _, kind := range hosts.Kinds() {
		s.webhook.Validators[kind.Resource().GroupResource()] = webhook.HostChain(kind, caches.Rules(), reserver, caches, s.opts.WarnOnly)
	}

	s.metrics.Gauge(metrics.Desc{Name: "hostwarden_pending_reservations", Help: "Claims in the reservation ledger."},
		func() float64 { return float64(reserver.Pending()) })
	s.metrics.Total(metrics.Desc{Name: "hostwarden_ledger_conflicts_total", Help: "Ledger writes that lost to another replica's."},
		func() float64 { return float64(reserver.Conflicts()) })
	s.metrics.Gauge(metrics.Desc{Name: "hostwarden_duplicate_hosts", Help: "Hosts with stored holders that clash."},
		func() float64 { return float64(reporter.Count()) })
	return nil
}
