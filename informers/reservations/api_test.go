package reservations

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hostwarden/hostwarden/internal/hosts"
)

func TestALostReplyHoldsTheWriterBrieflyAndASlowOneIsHeard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lease := newClusterLease(nil, "n")
		var waited []time.Duration
		for _, latency := range []time.Duration{time.Hour, time.Second, 5 * time.Second, 5 * time.Second, 5 * time.Second, 0, time.Hour} {
			began := time.Now()
			_, err := lease.timed(t.Context(), func(ctx context.Context) (*coordinationv1.Lease, error) {
				realClock{}.wait(ctx, nil, latency+1)
				return nil, ctx.Err()
			})
			took := time.Since(began).Round(time.Second)
			if waited = append(waited, took/time.Second); errors.Is(err, errSlowLedger) != (took < latency) {
				t.Errorf("an answer after %s gave %v after %s", latency, err, took)
			}
		}
		if diff := cmp.Diff([]time.Duration{2, 1, 2, 4, 5, 0, 2}, waited); diff != "" {
			t.Errorf("seconds waited (-want +got):\n%s", diff)
		}
	})
}

func TestABatchJudgesOnlyAShareOfEachNamespace(t *testing.T) {
	asking := func(namespace string, keys int) *request {
		return &request{claim: &claim{Namespace: namespace}, want: hosts.Want{Keys: make([]hosts.Key, keys)}}
	}
	all := []*request{asking("flood", 5000), asking("flood", 1), asking("other", 999), {}, asking("other", 1), asking("other", 1)}
	if batch, later := fairShare(all); !slices.Equal(batch, []*request{all[0], all[2], all[3], all[4]}) ||
		!slices.Equal(later, []*request{all[1], all[5]}) {
		t.Errorf("%d requests go now, and %d later", len(batch), len(later))
	}
}
