// Command soak runs three replicas through ten minutes of mixed writes and faults, with the real
// Contour as the judge of duplicate hosts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"regexp"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// soak is one run.
type soak struct {
	*cluster.Cluster
	deployment *cluster.Deployment
	judge      *judge
	seed       uint64
	// match selects the faults by name.
	match *regexp.Regexp

	stored, refused, failed, authWrites atomic.Int64
	// faults counts each kind. Only injectFaults writes to it.
	faults map[string]int
}

func main() {
	duration := flag.Duration("duration", 10*time.Minute, "how long the faults go on; at most an hour")
	seed := flag.Uint64("seed", rand.Uint64N(1e6), "the seed of the writes and faults")
	handover := flag.Bool("handover", false,
		"do not soak, but measure how long a helm upgrade that renames an HTTPProxy leaves its host unserved")
	owners := flag.Bool("owners", false, "do not soak, but have a tenant try every way to change what Contour serves for a granted host")
	match := regexp.MustCompile("")
	flag.TextVar(match, "match", match, "inject only the faults whose names match this regular `expression`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch {
	case *handover:
		err = measureHandovers(ctx)
	case *owners:
		err = checkOwners(ctx)
	default:
		err = (&soak{seed: *seed, match: match, faults: map[string]int{}}).run(ctx, min(*duration, time.Hour))
	}
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "FAIL with seed %d: %v\n", *seed, err)
		os.Exit(1)
	}
	fmt.Println("PASS")
}

func (s *soak) run(ctx context.Context, duration time.Duration) (err error) {
	fmt.Printf("Soaking for %s with seed %d\n", duration, s.seed)
	if s.Cluster, err = cluster.Start(ctx); err != nil {
		return err
	}
	defer s.Stop()
	crds := append(cluster.NeighbourCRDs(), cluster.ListenerSets, cluster.EnvoyFilters)
	if err := errors.Join(s.InstallCRDs(ctx, crds...), s.ApplyYAML(ctx, cluster.Gateway+contourGateway())); err != nil {
		return err
	}
	for _, team := range teams[1:] {
		if err := s.ApplyYAML(ctx, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: "+team+"}}"); err != nil {
			return err
		}
	}
	if s.judge, err = s.startJudge(ctx); err != nil {
		return err
	}
	defer s.judge.stop()
	values := []string{"fqdn.hostKinds={HTTPProxy,Ingress,HTTPRoute,ListenerSet}", "fqdn.contourGateways={default/contour=contour}"}
	s.deployment, err = s.Deploy(ctx, cluster.Options{Replicas: 3, Proxied: true, Values: values, Args: []string{"--ca-lifetime=3m"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.deployment.Remove(context.WithoutCancel(ctx))) }()

	if err := s.ApplyYAML(ctx, cluster.Route(sentinel, sentinel+".example.org")+cluster.Policy(sentinel)); err != nil {
		return err
	}

	// The first tenth warms the caches up, so that the two samples compare like with like.
	if err := s.phase(ctx, 0, duration/10); err != nil {
		return err
	}
	early := s.sample(ctx)
	if err := s.phase(ctx, 1, duration-duration/10); err != nil {
		return err
	}
	recovered := s.awaitRecovery(ctx)
	late := s.sample(ctx)

	fmt.Printf("Writes of objects that hold hosts: %d stored or deleted, %d refused for their host, %d failed otherwise\n",
		s.stored.Load(), s.refused.Load(), s.failed.Load())
	fmt.Printf("Writes to routes, policies and generated objects: %d\nFaults: %v\n", s.authWrites.Load(), s.faults)
	fmt.Printf("The replica that was never killed: %s early, %s at the end; it used %d CAs\n", early, late, s.casUsed())
	if s.stored.Load() == 0 || s.refused.Load() == 0 || s.authWrites.Load() == 0 {
		return errors.New("the writes did not exercise hostwarden")
	}
	return errors.Join(s.judge.verdict(), recovered, late.flatSince(early))
}

// phase writes and injects faults for a time, and undoes every fault before it returns.
func (s *soak) phase(ctx context.Context, number uint64, duration time.Duration) error {
	running, cancel := context.WithTimeout(ctx, duration)
	var writers sync.WaitGroup
	defer writers.Wait()
	defer cancel()
	random := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(s.seed, number<<32|stream)) }
	for i := range uint64(8) {
		writers.Go(func() { repeat(running, 50*time.Millisecond, random(i), s.writeHolder) })
	}
	writers.Go(func() { repeat(running, 200*time.Millisecond, random(100), s.writeAuth) })
	return errors.Join(s.injectFaults(ctx, running, random(200)), ctx.Err())
}

func repeat(ctx context.Context, interval time.Duration, random *rand.Rand, write func(context.Context, *rand.Rand)) {
	for sleep(ctx, interval) {
		write(ctx, random)
	}
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
