// Package serve owns the wiring of `hostwarden serve`: it builds the jobs, runs them beside the two
// listeners, and stops them in order. Each job has a job_*.go file.
package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/cmd/internal/metrics"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/version"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/webhook"
)

// Server is one replica.
type Server struct {
	opts    options.Serve
	client  *informers.Client
	events  *informers.Events
	webhook webhook.Server
	metrics metrics.Registry
	checks  []check
	caches  []cache
	// unreadable describe, for each cache, the objects that could be decoded only in part.
	unreadable []func() []string
	// tasks run from the start until the last review is answered.
	tasks    []func(context.Context)
	draining chan struct{}
	// ready leads to the webhook, and recovered is called each time that the replica turns ready.
	ready     chan bool
	recovered func()

	webhookListener, opsListener net.Listener
}

// New builds a replica and binds its addresses. An error names the flag at fault.
func New(ctx context.Context, opts options.Serve) (*Server, error) {
	for _, note := range opts.Notes {
		klog.FromContext(ctx).Info("Warning: " + note)
	}
	s := &Server{opts: opts, draining: make(chan struct{}), ready: make(chan bool), recovered: func() {}}
	config, _, err := informers.LoadConfig(opts.Kubeconfig, "")
	if err != nil {
		return nil, err
	}
	s.client, err = informers.NewClient(config)
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig: %w", err)
	}
	contact := informers.NewContact(s.client)
	s.addTask(contact.Run)
	s.checks = append(s.checks, check{"api-server", contact.Err})
	s.events = informers.NewEvents(s.client)
	s.addQueue(s.events)
	s.addTask(s.events.Run)
	s.webhook = webhook.Server{
		Validators: webhook.Routes{},
		Mutators:   webhook.Routes{},
		Readyz:     http.HandlerFunc(s.readyz),
		Observe:    s.addCommonMetrics(),
		Draining:   s.draining,
		Ready:      s.ready,
	}
	if err := s.addCertificates(); err != nil {
		return nil, err
	}
	jobs := map[options.Feature]func() error{
		options.FQDN:          s.addFQDN,
		options.Auth:          s.addAuth,
		options.SourceSecrets: s.addSourceSecrets,
	}
	for _, feature := range opts.Features {
		if err := jobs[feature](); err != nil {
			return nil, fmt.Errorf("--features: %s: %w", feature, err)
		}
	}
	return s, s.listen(ctx)
}

func (s *Server) listen(ctx context.Context) (err error) {
	var config net.ListenConfig
	s.webhookListener, err = config.Listen(ctx, "tcp", s.opts.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	s.opsListener, err = config.Listen(ctx, "tcp", s.opts.OpsListen)
	if err != nil {
		return errors.Join(fmt.Errorf("--ops-listen: %w", err), s.webhookListener.Close())
	}
	return nil
}

// Run serves until ctx ends. Then it turns unready, keeps answering while endpoints catch up,
// finishes the reviews in flight, and only then stops the jobs that those reviews depend on.
func (s *Server) Run(ctx context.Context) error {
	logger := klog.FromContext(ctx)
	logger.Info("Starting", "version", version.String(), "features", s.opts.Features, "namespace", s.opts.Namespace,
		"listen", s.webhookListener.Addr().String(), "opsListen", s.opsListener.Addr().String())

	background, stopTasks := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	defer logger.Info("Stopped")
	defer tasks.Wait()
	defer stopTasks()
	for _, task := range append(s.tasks, s.followReadiness) {
		tasks.Go(func() { task(background) })
	}

	ops := &http.Server{Handler: s.opsHandler(), ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, MaxHeaderBytes: 16 << 10}
	defer func() { _ = ops.Close() }()
	opsFailed := make(chan error, 1)
	go func() { opsFailed <- ops.Serve(s.opsListener) }()

	serving, stopServing := context.WithCancel(background)
	defer stopServing()
	served := make(chan error, 1)
	go func() { served <- s.webhook.Serve(serving, s.webhookListener) }()

	var err error
	select {
	case err = <-served:
		return err
	case err = <-opsFailed:
	case <-ctx.Done():
	}
	logger.Info("Shutting down", "delay", s.opts.ShutdownDelay)
	close(s.draining)
	time.Sleep(s.opts.ShutdownDelay)
	stopServing()
	return errors.Join(err, <-served)
}

// addTask runs a function for as long as the replica answers reviews.
func (s *Server) addTask(run func(context.Context)) { s.tasks = append(s.tasks, run) }

// cache is any informers.Informer.
type cache interface {
	Run(context.Context)
	Resource() string
	Err() error
	Len() int
}

// addCaches runs informers, and makes them count towards readiness and the metrics.
func (s *Server) addCaches(job string, caches ...cache) {
	for _, c := range caches {
		s.addCache(job, c, c.Err)
	}
}

// addOptionalCaches is addCaches for a job that goes on without the permission to read them.
func (s *Server) addOptionalCaches(job string, caches ...cache) {
	for _, c := range caches {
		s.addCache(job, c, func() error {
			err := c.Err()
			if informers.IsMissingPermission(err) {
				return fmt.Errorf("%w; %w", err, errDoneWithout)
			}
			return err
		})
	}
}

func (s *Server) addCache(job string, c cache, ready func() error) {
	s.checks = append(s.checks, check{job + "/" + c.Resource(), ready})
	if slices.Contains(s.caches, c) {
		return // another job shares it
	}
	s.caches = append(s.caches, c)
	s.addTask(c.Run)
	s.metrics.Gauge(metrics.Desc{
		Name: "hostwarden_cache_objects", Help: "Objects in the informer caches.", Labels: []string{"resource"},
	}, func() float64 { return float64(c.Len()) }, c.Resource())
	if informer, ok := c.(interface{ Unreadable() []string }); ok {
		s.unreadable = append(s.unreadable, informer.Unreadable)
		s.metrics.Gauge(metrics.Desc{
			Name: "hostwarden_unreadable_objects", Help: "Cached objects that could be decoded only in part.", Labels: []string{"resource"},
		}, func() float64 { return float64(len(informer.Unreadable())) }, c.Resource())
	}
}

// queue is any informers.Queue.
type queue interface {
	Name() string
	Len() int
	Retries() uint64
}

// addQueue gives a work queue its metrics.
func (s *Server) addQueue(q queue) {
	s.metrics.Gauge(metrics.Desc{
		Name: "hostwarden_queue_depth", Help: "Keys that are due in a work queue.", Labels: []string{"queue"},
	}, func() float64 { return float64(q.Len()) }, q.Name())
	s.metrics.Total(metrics.Desc{
		Name: "hostwarden_queue_retries_total", Help: "Syncs that failed and were queued again.", Labels: []string{"queue"},
	}, func() float64 { return float64(q.Retries()) }, q.Name())
}
