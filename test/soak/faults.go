package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

type fault struct {
	name   string
	inject func() error
}

// injectFaults goes through every kind of fault, in a new order each time, until running ends.
func (s *soak) injectFaults(ctx, running context.Context, random *rand.Rand) error {
	replicas := s.deployment.Replicas
	anyReplica := func() *cluster.Replica { return replicas[random.IntN(len(replicas))] }
	seconds := func(least, most int) time.Duration {
		return time.Duration(least+random.IntN(most-least+1)) * time.Second
	}
	// A frozen watch stays so while the next faults come. The longer ones outlast a reservation.
	freeze := func(resource string, least, most int) func() error {
		return func() error {
			thaw := anyReplica().API.Freeze(resource)
			time.AfterFunc(seconds(least, most), thaw)
			context.AfterFunc(running, thaw)
			return nil
		}
	}
	kill := func() error {
		r := replicas[1+random.IntN(len(replicas)-1)] // the first lives on, to show whether it leaks
		r.Kill()
		return r.Start(ctx)
	}
	faults := []fault{
		{"killed", kill},
		{"killed", kill},
		{"paused", func() error {
			r := anyReplica()
			r.Signal(syscall.SIGSTOP)
			sleep(running, seconds(2, 20))
			r.Signal(syscall.SIGCONT)
			return nil
		}},
		{"HTTPProxy watch frozen", freeze("httpproxies", 5, 75)},
		{"Ingress watch frozen", freeze("ingresses", 2, 75)},
		{"Lease watch frozen", freeze("leases", 5, 40)},
		{"HTTPRoute watch frozen", freeze("httproutes", 5, 20)},
		{"ListenerSet watch frozen", freeze("listenersets", 2, 20)},
		{"slow link", func() error { return s.slowLink(ctx) }},
		{"one replica cut off", func() error { return s.cutOff(ctx, anyReplica()) }},
		{"leader's watch stuck", func() error { return s.stuckLeader(ctx) }},
		{"API server restarted", func() error {
			return s.judge.across(func() error { return s.RestartAPIServer(ctx) })
		}},
	}
	faults = slices.DeleteFunc(faults, func(f fault) bool { return !s.match.MatchString(f.name) })
	if len(faults) == 0 {
		return fmt.Errorf("no fault matches %q", s.match)
	}
	for {
		for _, i := range random.Perm(len(faults)) {
			if !sleep(running, seconds(6, 14)) {
				return nil
			}
			fmt.Printf("%s  %s; %d writes stored so far\n", time.Now().Format(time.TimeOnly), faults[i].name, s.stored.Load())
			s.faults[faults[i].name]++
			if err := faults[i].inject(); err != nil {
				return fmt.Errorf("%s: %w", faults[i].name, err)
			}
		}
	}
}
