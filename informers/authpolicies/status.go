package authpolicies

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/informers/internal/notfound"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// finish writes the status, and returns the failures that call for another try.
func (p *pass) finish(ctx context.Context, result *auth.Result, outcome auth.Outcome) error {
	failures := slices.SortedFunc(maps.Values(p.failed), func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	failure := errors.Join(append(failures, p.unverified, p.unrecorded)...)
	if p.policy == nil {
		return failure
	}
	p.enqueueFilters(lists.Map(result.Claim.Gateways(), (*routing.Gateway).NamespacedName))
	outcome.Unverified = p.unverified != nil
	if failure != nil {
		outcome.Failure = failure.Error()
	}
	status := result.Status(outcome, time.Now())
	if equality.Semantic.DeepEqual(status, p.policy.Status) && p.policy.Unreadable == "" {
		klog.FromContext(ctx).V(4).Info("The status is current")
		return failure
	}
	before := p.policy
	if err := p.writeStatus(ctx, &status); err != nil {
		return errors.Join(failure, err)
	}
	p.report(ctx, before, status)
	return failure
}

// report gives Events for what a new status says that the owners of a policy would otherwise miss.
func (p *pass) report(ctx context.Context, before *index.AuthPolicy, status index.AuthPolicyStatus) {
	event := func(on *index.AuthPolicy, reason, topic, message string) {
		p.warn(informers.Warning{
			APIVersion: index.AuthPolicyResource().GroupVersion().String(), Kind: "AuthPolicy", Object: on.Meta,
			Reason: reason, Topic: topic, Message: message,
		})
	}
	if before.Unreadable != "" {
		klog.FromContext(ctx).Error(nil, "Replaced a part of the status that could not be read", "field", before.Unreadable)
		event(before, "UnreadableStatus", before.ResourceVersion,
			before.Unreadable+" could not be read and was replaced; let nobody but hostwarden write authpolicies/status")
	}
	for _, s := range status.Shadows {
		if slices.Contains(before.Status.Shadows, s) {
			continue
		}
		message := fmt.Sprintf("AuthPolicy %s would judge host %q of %s, which AuthPolicy %s covers; ", p.name, s.Host, s.Route, s.Policy)
		if s.Denied {
			message += "that route's requests are denied"
		} else {
			message += "it is kept from the host, and its own requests there are denied"
		}
		namespace, name, _ := strings.Cut(s.Policy, "/")
		for _, on := range []*index.AuthPolicy{before, p.caches.policies.Get(namespace, name)} {
			if on != nil {
				event(on, index.ReasonShadowed, message, message)
			}
		}
	}
}

// statusUpdate is a write to the status subresource, which needs no spec, or the answer to one.
type statusUpdate struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Status            *index.AuthPolicyStatus `json:"status"`
	// stored is set in an answer.
	stored *index.AuthPolicy
}

// UnmarshalJSON implements json.Unmarshaler.
func (u *statusUpdate) UnmarshalJSON(data []byte) (err error) {
	u.stored, err = index.DecodeWith[index.AuthPolicy](func(wire any) error { return json.Unmarshal(data, wire) })
	return err
}

// writeStatus stores a status, on condition that the policy is still as the pass has read it.
func (p *pass) writeStatus(ctx context.Context, status *index.AuthPolicyStatus) error {
	answer, err := p.statuses.Update(ctx, &statusUpdate{
		TypeMeta:   metav1.TypeMeta{APIVersion: index.AuthPolicyResource().GroupVersion().String(), Kind: "AuthPolicy"},
		ObjectMeta: metav1.ObjectMeta{Namespace: p.name.Namespace, Name: p.name.Name, UID: p.policy.UID, ResourceVersion: p.policy.ResourceVersion},
		Status:     status,
	}, informers.WriteOptions{Status: true})
	if notfound.Object(err, p.name.Name) {
		return errNeedsLive
	} else if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	p.caches.policies.remember(answer.stored, false)
	// An older CRD prunes what it does not know, which must not make the pass write it again and again.
	next := *p.policy
	next.ResourceVersion, next.Status = answer.stored.ResourceVersion, *status
	p.policy = &next
	klog.FromContext(ctx).V(2).Info("Wrote status", "hosts", status.Hosts,
		"accepted", next.Condition(index.Accepted).Reason, "enforced", next.Condition(index.Enforced).Reason)
	return nil
}
