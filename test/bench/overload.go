package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/e2e"
)

const (
	// floodClients is ten times the clients that saturate a replica in the creates section.
	floodClients   = 10 * burstClients
	largeClients   = 20
	stalledClients = 1500
	floodTime      = 10 * time.Second
	// overloadBoundMiB is the bound that docs/performance.md states.
	overloadBoundMiB = 200
)

// flood counts how the reviews of a flood ended.
type flood struct {
	admitted, shed, dropped, wrong atomic.Int64
	// creates and lockedOut count those of another namespace meanwhile, and their failures.
	creates, lockedOut int
}

func (f *flood) count(answer e2e.Answer, err error) {
	switch {
	case err != nil:
		f.dropped.Add(1)
	case answer.Response != nil && answer.Response.Allowed:
		f.admitted.Add(1)
	case answer.Status == http.StatusTooManyRequests || strings.Contains(answer.Body, `"retryAfterSeconds"`):
		f.shed.Add(1)
	default:
		f.wrong.Add(1)
	}
}

func overload(b *bench) error {
	var peaks, during, after samples
	var total flood
	for round := range b.rounds {
		err := b.with(cluster.Options{}, func(d *cluster.Deployment) error {
			r := d.Replicas[0]
			bystanders, err := b.flood(r, fmt.Sprint("flood-", round), &total)
			if err != nil {
				return err
			}
			first, _, err := b.createMany(1, 1)
			peak, peakErr := peakMiB(r)
			peaks, during, after = append(peaks, peak), append(during, bystanders.median()), append(after, first[0])
			progress("  round %d: peak %.0f MiB", round+1, peak)
			return errors.Join(err, peakErr)
		})
		if err == nil { // the flood's claims would count against the next round
			err = b.request(http.MethodDelete, "/apis/coordination.k8s.io/v1/namespaces/hostwarden/leases/hostwarden-reservations", nil)
		}
		if err != nil {
			return err
		}
	}
	b.report("Peak memory under a flood", fmt.Sprintf("at most %d MiB", overloadBoundMiB), peaks.median() <= overloadBoundMiB, "%.0f MiB", peaks.median())
	sent := total.admitted.Load() + total.shed.Load() + total.dropped.Load() + total.wrong.Load()
	b.inform("The flood's rate", "%.0f reviews a second", float64(sent)/float64(b.rounds)/floodTime.Seconds())
	b.report("The flood's reviews", "no other refusal", total.wrong.Load() == 0, "%d admitted, %d retryable, %d connections closed, %d other",
		total.admitted.Load(), total.shed.Load(), total.dropped.Load(), total.wrong.Load())
	b.report("A create in another namespace", "none fails", total.lockedOut == 0,
		"%d of %d failed; %.0f ms during the flood, %.0f ms after it", total.lockedOut, total.creates, 1000*during.median(), 1000*after.median())
	return nil
}

// flood sends one namespace's reviews straight to a replica, and meanwhile times creates in another.
func (b *bench) flood(r *cluster.Replica, namespace string, f *flood) (creates samples, err error) {
	client := b.direct()
	defer client.CloseIdleConnections()
	release, err := e2e.Stall(r, b.certificate, stalledClients)
	if err != nil {
		return nil, err
	}
	defer release()
	large := cluster.Proxy(namespace, "large", "contour", "")
	large.Object["spec"].(map[string]any)["padding"] = strings.Repeat("x", 6<<20)
	largeReview := e2e.CreateReview(large)

	ctx, cancel := context.WithTimeout(b.ctx, floodTime)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	for i := range floodClients + largeClients {
		wg.Go(func() {
			for n := 0; n < 10_000 && ctx.Err() == nil; n++ {
				review := largeReview
				if i < floodClients {
					review = e2e.CreateReview(b.proxy(namespace))
				}
				f.count(e2e.Post(client, r, "/v1/validate", review))
			}
		})
	}
	for ctx.Err() == nil {
		each, _, err := b.createMany(1, 1)
		if f.creates++; err != nil {
			progress("  %v", err)
			f.lockedOut++
		}
		creates = append(creates, each...)
	}
	return creates, nil
}
