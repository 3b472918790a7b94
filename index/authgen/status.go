package authgen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
)

// Status returns the status of a policy that exists. plan is what is left to do, and failure is why,
// or empty.
func (r *Result) Status(plan *Plan, failure string, now time.Time) index.AuthPolicyStatus {
	status := index.AuthPolicyStatus{Hosts: r.Hosts, Conditions: slices.Clone(r.Policy.Status.Conditions), LastGood: r.lastGood()}
	for _, c := range r.conflicts {
		status.ConflictsWith = append(status.ConflictsWith, c.rival.ID())
	}
	status.ConflictsWith = sortedSet(status.ConflictsWith)

	set := func(name string, problem *Problem, success string) {
		const maxMessage = 4096
		condition := metav1.Condition{Type: name, Status: metav1.ConditionTrue, Reason: name, Message: success}
		if problem != nil {
			condition.Status, condition.Reason = metav1.ConditionFalse, problem.Reason
			condition.Message = strings.ToValidUTF8(problem.Message[:min(len(problem.Message), maxMessage)], "")
		}
		condition.ObservedGeneration, condition.LastTransitionTime = r.Policy.Generation, metav1.NewTime(now)
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	set(index.Accepted, r.Problem, "the policy is valid, and its hosts are its own")
	set(index.Enforced, r.enforcement(plan, failure), "Authorino reports every host ready")
	return status
}

func (r *Result) lastGood() *index.Protection {
	good := r.claim.good
	switch {
	case r.claim.problem == nil:
		return r.claim.protection
	case good == nil || r.claim.protection != nil:
		return good
	case good.TargetRef != r.Policy.Spec.TargetRef:
		return nil
	default:
		lapsed := *good
		lapsed.Lapsed = true
		return &lapsed
	}
}

func (r *Result) enforcement(plan *Plan, failure string) *Problem {
	switch {
	case len(plan.taken) > 0:
		return problemf(index.ReasonNameTaken, "%s exists without the label %s=%s, so it is left alone; delete it, or add the label",
			brief(plan.taken), managedByLabel, managedByValue)
	case failure != "":
		return &Problem{index.ReasonWriteFailed, failure}
	case r.Problem == nil:
		return r.readiness(plan)
	case r.claim.problem == nil:
		return &Problem{index.ReasonNotAccepted, "its requests go to Authorino, where the older policy's scheme judges any host that they share"}
	case r.claim.protection != nil:
		return &Problem{index.ReasonNotAccepted, "its last good objects stay in force"}
	default:
		return &Problem{index.ReasonNotAccepted, "nothing is generated until the policy is accepted"}
	}
}

func (r *Result) readiness(plan *Plan) *Problem {
	var said report
	if plan.config != nil {
		said = plan.config.report
	}
	missing := slices.DeleteFunc(slices.Clone(r.Hosts), func(host string) bool { return slices.Contains(said.hostsReady, host) })
	if len(missing) == 0 {
		if said.ready {
			return nil
		}
		missing = r.Hosts
	}
	message := fmt.Sprintf("Authorino does not report %s ready in AuthConfig %s", brief(missing), r.AuthConfig.NamespacedName())
	switch {
	case said.reason == "HostsNotLinked":
		message += ": another AuthConfig has the host, or a wildcard over it; remove that, or run Authorino with --allow-superseding-host-subsets"
	case !said.ready && said.reason != "":
		message += ": " + strings.TrimSuffix(said.reason+": "+said.message, ": ")
	}
	return &Problem{index.ReasonHostsNotReady, message}
}
