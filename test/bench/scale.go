package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
)

// atScale is what was measured with one number of stored HTTPProxies.
type atScale struct {
	download, start, peak       samples
	reviewTime, floorReviewTime samples
	apiCalls                    int
}

func scale(b *bench) error {
	small, err := b.measureAt(10_000)
	if err != nil {
		return err
	}
	b.report("API calls for 2,000 reviews that keep their host", "none", small.apiCalls == 0, "%d", small.apiCalls)
	large, err := b.measureAt(100_000)
	if err != nil {
		return err
	}
	b.report("Peak memory with 100,000 HTTPProxies", "at most 200 MiB", large.peak.median() <= 200, "%.1f MiB", large.peak.median())
	before, after := small.reviewTime.over(small.floorReviewTime), large.reviewTime.over(large.floorReviewTime)
	b.report("Median review time with 100,000", "no slower, within 10%", after.median() <= 1.1*before.median(),
		"%s times the floor; with 10,000, %s", after, before)
	for i, at := range []*atScale{small, large} {
		ratio := at.start.over(at.download)
		b.report("Start to ready with "+[]string{"10,000", "100,000"}[i], "at most 1.2", ratio.median() <= 1.2,
			"%s times a bare download: %.2f s against %.2f", ratio, at.start.median(), at.download.median())
	}
	return nil
}

func (b *bench) measureAt(count int) (*atScale, error) {
	progress("  storing %d HTTPProxies", count)
	if _, _, err := b.createMany(burstClients, count-int(b.created.Load())); err != nil {
		return nil, err
	}
	review, err := b.keepingReview(1)
	if err != nil {
		return nil, err
	}
	at := &atScale{}
	err = b.with(cluster.Options{Proxied: true}, func(d *cluster.Deployment) error {
		r := d.Replicas[0]
		// Once a dry run is answered the ledger is set up, and what follows is the reviews' own doing.
		body, _ := json.Marshal(cluster.Proxy("default", "trial", "contour", "trial.example.com"))
		if err := r.WaitFor(b.ctx, func() error { return b.request(http.MethodPost, proxiesPath+"?dryRun=All", body) }); err != nil {
			return err
		}
		calls := func() int { return len(slices.DeleteFunc(r.API.Requests(), isUpkeep)) }
		at.apiCalls = -calls()
		_, _, err := b.review(r, review)
		at.apiCalls += calls()
		return err
	})
	for round := 0; round < b.rounds && err == nil; round++ {
		err = errors.Join(
			b.with(cluster.Options{}, func(d *cluster.Deployment) error { return at.measureOurs(b, d.Replicas[0], review) }),
			b.with(cluster.Options{Binary: b.floor}, func(d *cluster.Deployment) error {
				_, took, err := b.review(d.Replicas[0], review)
				at.floorReviewTime = append(at.floorReviewTime, took)
				return err
			}),
		)
	}
	return at, err
}

func (at *atScale) measureOurs(b *bench, r *cluster.Replica, review []byte) error {
	r.Stop()
	began := time.Now()
	if err := b.request(http.MethodGet, "/apis/projectcontour.io/v1/httpproxies", nil); err != nil {
		return err
	}
	downloaded := time.Now()
	if err := r.Start(b.ctx); err != nil {
		return err
	}
	at.download, at.start = append(at.download, downloaded.Sub(began).Seconds()), append(at.start, time.Since(downloaded).Seconds())
	_, took, err := b.review(r, review)
	peak, peakErr := peakMiB(r)
	at.reviewTime, at.peak = append(at.reviewTime, took), append(at.peak, peak)
	progress("  download %.2f s, start %.2f s, peak %.1f MiB", at.download[len(at.download)-1], at.start[len(at.start)-1], peak)
	return errors.Join(err, peakErr)
}

// isUpkeep reports whether a replica would have made a request with nothing to do as well. That includes
// reads outside any namespace, by which it asks again and again for the APIs that are not installed.
func isUpkeep(request string) bool {
	return strings.Contains(request, "hostwarden-leader") || strings.Contains(request, "watch=true") ||
		strings.HasPrefix(request, "GET ") && !strings.Contains(request, "/namespaces/")
}
