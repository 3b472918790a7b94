package authpolicies

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
)

const policyKind = "AuthPolicy"

// statusTasks leaves out a status that the next few writes would outdate, unless it has a new target to record.
func (p *pass) statusTasks() (tasks []*task) {
	// The API server stores a whole policy for each status, and sends it down the watch that all teams share. So large
	// ones are spread out.
	const perByte = time.Second >> 20
	backlog := map[string]time.Duration{}
	for _, policy := range p.cluster.Sorted {
		pending, soon := p.next.Pending(policy)
		status := policy.NextStatus(pending, p.now())
		if soon && status.LastGood == policy.Status.LastGood || sameStatus(status, policy.Status) && policy.Unreadable == "" {
			continue
		}
		tasks = append(tasks, &task{
			id: generated.ID{Kind: policyKind, NamespacedName: policy.NamespacedName()}, payer: policy.Namespace, priority: afterWrites,
			delay: backlog[policy.Namespace].Truncate(100 * time.Millisecond),
			run: func(ctx context.Context) error {
				return p.writeStatus(ctx, policy.AuthPolicy, new(policy.NextStatus(pending, p.now())))
			},
		})
		backlog[policy.Namespace] += time.Duration(policy.SpecBytes) * perByte
	}
	return tasks
}

// sameStatus runs for every policy in every pass, where a comparison by reflection would cost more than the plan.
func sameStatus(a, b index.AuthPolicyStatus) bool {
	sameCondition := func(a, b metav1.Condition) bool {
		a.LastTransitionTime = b.LastTransitionTime
		return a == b
	}
	sameAncestor := func(a, b index.Ancestor) bool {
		return a.AncestorRef == b.AncestorRef && a.ControllerName == b.ControllerName && slices.EqualFunc(a.Conditions, b.Conditions, sameCondition)
	}
	return a.ObservedGeneration == b.ObservedGeneration && a.LastGood == b.LastGood &&
		slices.Equal(a.Hosts, b.Hosts) && slices.Equal(a.ConflictsWith, b.ConflictsWith) &&
		slices.EqualFunc(a.Conditions, b.Conditions, sameCondition) && slices.EqualFunc(a.Ancestors, b.Ancestors, sameAncestor)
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
func (p *pass) writeStatus(ctx context.Context, policy *index.AuthPolicy, status *index.AuthPolicyStatus) error {
	apiVersion := index.AuthPolicyResource().GroupVersion().String()
	answer, err := p.statuses.Update(ctx, &statusUpdate{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiVersion, Kind: policyKind},
		ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: policy.Name, UID: policy.UID, ResourceVersion: policy.ResourceVersion},
		Status:     status,
	}, informers.WriteOptions{Status: true})
	if lostRace(err, policy.Name) {
		return errStale
	} else if err != nil {
		return fmt.Errorf("writing the status of AuthPolicy %s: %w", policy.ID(), err)
	}
	p.caches.policies.remember(answer.stored, false)
	logger := klog.FromContext(ctx).WithValues("authPolicy", policy.NamespacedName())
	logger.V(2).Info("Wrote status", "hosts", status.Hosts,
		"accepted", answer.stored.Condition(index.Accepted).Reason, "enforced", answer.stored.Condition(index.Enforced).Reason)
	if policy.Unreadable != "" {
		logger.Error(nil, "Replaced a part of the status that could not be read", "field", policy.Unreadable)
		p.warn(informers.Warning{
			APIVersion: apiVersion, Kind: policyKind, Object: policy.Meta, Reason: "UnreadableStatus", Topic: policy.ResourceVersion,
			Message: policy.Unreadable + " could not be read and was replaced; let nobody but hostwarden write authpolicies/status",
		})
	}
	if !sameStatus(*status, answer.stored.Status) {
		return fmt.Errorf("the CRD of AuthPolicies has dropped a part of the status of %s; upgrade the CRD", policy.ID())
	}
	return nil
}
