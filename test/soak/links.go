package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// Each of these faults lasts until protection, and where it can writes, have come back in spite of it.

// sentinel names a route and its policy, which no other writer touches.
const sentinel = "sentinel"

// slowLink makes every answer to every replica late. A new host takes longer than a review may then, so writes come back after it.
func (s *soak) slowLink(ctx context.Context) error {
	setDelay := func(delay time.Duration) {
		for _, r := range s.deployment.Replicas {
			r.API.Delay(delay)
		}
	}
	setDelay(4500 * time.Millisecond)
	sleep(ctx, 15*time.Second) // a leader that cannot renew its Lease has given up by now
	err := s.protectionReturns(ctx)
	setDelay(0)
	return errors.Join(err, s.writesReturn(ctx))
}

// cutOff leaves a replica within the API server's reach, and the API server out of the replica's.
func (s *soak) cutOff(ctx context.Context, r *cluster.Replica) error {
	probing, stop := context.WithCancel(ctx)
	var probes sync.WaitGroup
	probes.Go(func() { s.deployment.ProbeReadiness(probing) })
	mend := r.API.Cut("")
	err := errors.Join(s.writesReturn(ctx), s.protectionReturns(ctx))
	mend()
	stop()
	probes.Wait()
	for _, replica := range s.deployment.Replicas {
		err = errors.Join(err, replica.WaitReady(ctx))
	}
	return err
}

func (s *soak) stuckLeader(ctx context.Context) error {
	var leader *cluster.Replica
	if err := await(ctx, "a replica leads", func() error {
		for _, r := range s.deployment.Replicas {
			if r.Metrics().Sum("hostwarden_leader") == 1 {
				leader = r
				return nil
			}
		}
		return errors.New("none does")
	}); err != nil {
		return err
	}
	defer leader.API.Freeze("httproutes")()
	return errors.Join(s.protectionReturns(ctx), s.writesReturn(ctx))
}

// protectionReturns gives the sentinel's route a new host, and waits until that is checked.
func (s *soak) protectionReturns(ctx context.Context) error {
	host := fmt.Sprintf("%s-%d.example.org", sentinel, time.Now().UnixMilli())
	if err := await(ctx, "a route is written", func() error { return s.ApplyYAML(ctx, cluster.Route(sentinel, host)) }); err != nil {
		return err
	}
	return await(ctx, "its new host is protected", func() error { return s.Checks(ctx, host) })
}

// writesReturn waits for a run of creates, from enough clients to use every connection that the API server keeps.
func (s *soak) writesReturn(ctx context.Context) error {
	const clients = 10
	return await(ctx, "creates succeed", func() error {
		errs := make([]error, 3*clients)
		cluster.Parallel(clients, len(errs), func(i int) {
			name := fmt.Sprintf("trial-%d-%d", time.Now().UnixMilli(), i)
			if errs[i] = s.CreateProxy(ctx, cluster.Proxy("default", name, "contour", name+".example.net")); errs[i] == nil {
				errs[i] = s.Proxies("default").Delete(ctx, name, metav1.DeleteOptions{})
			}
		})
		return errors.Join(errs...)
	})
}

// await prints how long something took to hold, and gives up after three minutes.
func await(ctx context.Context, what string, check func() error) error {
	var last error
	began := time.Now()
	if wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 3*time.Minute, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}) != nil {
		return fmt.Errorf("gave up waiting until %s: %w", what, last)
	}
	fmt.Printf("          %s after %.1f s\n", what, time.Since(began).Seconds())
	return nil
}
