package auth

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/lists"
)

const (
	controllerName = "hostwarden.io/authpolicy"
	// maxAncestors is Gateway API's limit.
	maxAncestors = 16
	maxMessage   = 4096
)

// Unenforced says why the policy is not enforced, or is nil. pending is why its objects are not in force yet, or nil.
func (p *Policy) Unenforced(pending *spec.Problem) *spec.Problem {
	// That no object can be stored matters more than what the objects would do.
	if pending != nil && (pending.Reason == index.ReasonNameTaken || pending.Reason == index.ReasonWriteFailed) {
		return pending
	}
	if p.Problem == nil {
		return cmp.Or(p.Caveat, pending)
	}
	message := "nothing is checked until the policy is accepted"
	switch {
	case len(p.Scopes) == 0:
	case p.Rival != nil && !p.noRoom:
		message = "its requests go to Authorino, where AuthPolicy " + p.Rival.ID() + " judges them"
	case p.Denies:
		message = "the requests of " + p.Target.String() + " are denied"
	case p.stray():
		message = "its scheme judges all requests of " + p.Target.String()
	default:
		message = "its scheme judges what its rules name, and the route's other checked requests are denied"
	}
	if pending != nil {
		message = "once its objects are in force, " + message + "; " + pending.Message
	}
	return &spec.Problem{Reason: index.ReasonNotAccepted, Message: message}
}

// NextStatus returns the status that the policy should have.
func (p *Policy) NextStatus(pending *spec.Problem, now time.Time) index.AuthPolicyStatus {
	status := index.AuthPolicyStatus{
		ObservedGeneration: p.Generation, Hosts: p.JudgedHosts(), Conditions: slices.Clone(p.Status.Conditions), LastGood: p.Status.LastGood,
	}
	if len(p.Scopes) > 0 {
		status.LastGood.TargetRef = index.TargetRef{Group: index.GatewayGroup, Kind: p.Target.Kind, Name: p.Target.Name}
	} else if status.LastGood.TargetRef != p.Spec.TargetRef {
		status.LastGood.TargetRef = index.TargetRef{} // a route that takes the earlier name one day is not this policy's
	}
	if p.Rival != nil {
		status.ConflictsWith = []string{p.Rival.ID()}
	}
	const enforced = "Authorino judges its requests by the current scheme"
	unenforced := p.Unenforced(pending)
	meta.SetStatusCondition(&status.Conditions, p.condition(index.Accepted, p.Problem, "the policy is valid, and its target is attached", now))
	meta.SetStatusCondition(&status.Conditions, p.condition(index.Enforced, unenforced, enforced, now))
	meta.SetStatusCondition(&status.Conditions, p.condition(index.Ready, cmp.Or(p.Problem, unenforced), enforced, now))
	// One AuthConfig serves every Gateway, so each has the policy's own conditions.
	own := lists.Where(status.Conditions, func(c metav1.Condition) bool { return c.Type == index.Accepted || c.Type == index.Enforced })
	status.Ancestors = lists.Map(p.Scopes[:min(len(p.Scopes), maxAncestors)], func(s *Scope) index.Ancestor {
		ancestor := index.Ancestor{ControllerName: controllerName, Conditions: own}
		ancestor.AncestorRef.TargetRef = index.TargetRef{Group: index.GatewayGroup, Kind: index.GatewayKind, Name: s.Gateway.Name}
		ancestor.AncestorRef.Namespace = s.Gateway.Namespace
		return ancestor
	})
	return status
}

func (p *Policy) condition(name string, problem *spec.Problem, success string, now time.Time) metav1.Condition {
	condition := metav1.Condition{Type: name, Status: metav1.ConditionTrue, Reason: name, Message: success}
	if problem != nil {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, problem.Reason, problem.Message
	}
	condition.Message = strings.ToValidUTF8(condition.Message[:min(len(condition.Message), maxMessage)], "")
	condition.ObservedGeneration, condition.LastTransitionTime = p.Generation, metav1.NewTime(now.Truncate(time.Second))
	return condition
}
