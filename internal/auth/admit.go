package auth

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/routing"
)

// A review compares two Clusters, without the write and with it. It refuses what the write brings about. What is wrong
// already must not keep a team from editing, least of all from changing a scheme.

// Admission is the verdict on a policy that is about to be stored.
type Admission struct {
	// Refusal is nil if the policy may be stored.
	Refusal  *spec.Problem
	Warnings []string
}

// AdmitPolicy judges one of the Cluster's policies.
func (c *Cluster) AdmitPolicy(name types.NamespacedName, before *Cluster) Admission {
	p, was := c.Policies[name], before.Policies[name]
	if was == nil || was.Spec.TargetRef != p.Spec.TargetRef {
		was = &Policy{AuthPolicy: &index.AuthPolicy{}}
	}
	var warnings []string
	switch problem := p.Problem; {
	case problem == nil:
	case p.handingOver():
		warnings = append(warnings, fmt.Sprintf("AuthPolicy %s judges the target until it is deleted, and then this policy takes over", p.Rival.ID()))
	case problem.Reason == index.ReasonTargetNotFound, problem.Reason == index.ReasonTargetNotAttached,
		was.Problem != nil && was.Problem.Reason == problem.Reason && !p.invalid:
		warnings = append(warnings, problem.Message)
	default:
		return Admission{Refusal: problem}
	}
	if full := c.outgrows(p.Namespace, before); full != "" {
		return Admission{Refusal: spec.Problemf(index.ReasonTooLarge, "spec: %s", full)}
	}
	if refusal := cmp.Or(p.unserved(was.Spec.Rules, index.Hosts.Covers), c.newCatchAll(p, was)); refusal != "" {
		return Admission{Refusal: spec.Invalid("%s", refusal)}
	}
	if clash := c.newHazard(p.Target, before); clash != "" && before.Objects.Routes[p.Target] != nil && !p.OnGateway() {
		return Admission{Refusal: spec.Problemf(index.ReasonConflicted, "spec.targetRef: in %s, %s", p.Target, clash)}
	}
	return Admission{Warnings: append(warnings, c.warnings(p, before)...)}
}

// handingOver reports whether the policy and the one that has its target agree that it is to replace that one.
func (p *Policy) handingOver() bool {
	conflicted := p.Problem != nil && p.Problem.Reason == index.ReasonConflicted
	return conflicted && (p.Handover == p.Rival.ID() || p.Rival.Handover == p.ID())
}

func (c *Cluster) newCatchAll(p, was *Policy) string {
	// A team's ListenerSet must not keep the Gateway's policy away.
	onlyBySet := func(s *Scope) bool {
		own, _ := routing.Listening(s.Gateway.Gateway.Gateway)
		return s.Route == nil && !own.Has(index.AnyHost) && !namedHosts(p.rules).Has(index.AnyHost)
	}
	if c.Options.AllowCatchAllHost || !p.Hosts.Has(index.AnyHost) || was.Hosts.Has(index.AnyHost) || slices.ContainsFunc(p.Scopes, onlyBySet) {
		return ""
	}
	return fmt.Sprintf(`spec.targetRef: %s serves any host, and the host "*" would have every request on the Gateway sent to Authorino; `+
		"give the target hostnames, give every rule hosts, or run hostwarden with --allow-catch-all-host", p.Target)
}

// outgrows says that a namespace asks for more than its room, and for more than it did, or is empty.
func (c *Cluster) outgrows(namespace string, before *Cluster) string {
	if c.Used[namespace] <= before.Used[namespace] {
		return ""
	}
	return c.Overdrawn(namespace)
}

// AdmitRouting says why a route, a Gateway or a ListenerSet of the Cluster may not be stored, or is empty.
func (c *Cluster) AdmitRouting(object routing.Ref, before *Cluster) string {
	if refusal := cmp.Or(c.newHazard(object, before), c.outgrows(object.Namespace, before)); refusal != "" {
		return refusal
	}
	for _, p := range c.roomless {
		if was := before.Policies[p.NamespacedName()]; p.Target == object && was != nil && !was.noRoom {
			return "AuthPolicy " + p.ID() + " would deny its requests: " + p.Problem.Message
		}
	}
	return ""
}
