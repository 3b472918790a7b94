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

// Or a team could keep another's host reserved with a listener of its own, and writes that are never stored.
func TestAClaimHasAnInheritedHostOnlyWhereItIsInherited(t *testing.T) {
	p := newProtocol(hosts.Rules{Cluster: &sim{}}, nil, simTTL)
	want := func(namespace string, gateways, names []string) hosts.Want {
		o := newObject(objectName{hosts.HTTPRoute, namespace, "p"}, "", gateways, names)
		o.UID = "u"
		return hosts.Want{Object: &o, Keys: p.rules.Keys(&o)}
	}
	l, err := decodeLedger(ledger{Claims: []claim{newClaim("id", want("m", []string{"a", "own"}, nil), p.rules, simTTL)}}.encode(false))
	must(t, err)
	for _, test := range []struct {
		gateway, host string
		blocked       bool
	}{{"a", "x", true}, {"own", "y", true}, {"a", "y", false}, {"own", "x", false}} {
		if got := p.judgeClaims(l, want("n", []string{test.gateway}, []string{test.host}), result{}); (got.blocker != nil) != test.blocked {
			t.Errorf("%+v: the blocker is %v", test, got.blocker)
		}
	}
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
