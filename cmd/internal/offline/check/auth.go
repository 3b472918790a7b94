package check

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/webhook"
)

// authCheck is the auth job's part in one check.
type authCheck struct {
	*checker
	live bool
	// before has the live policies as they would be without the files, and generatedBefore their objects.
	before          map[string]*preview.Settled
	generatedBefore map[string]bool
	// gateways are those in the files.
	gateways []offline.Identity
}

func (c *checker) prepareAuth() *job {
	s := c.Auth
	routes := c.Files.Defines(offline.PolicyKind, offline.RouteKind, offline.GatewayKind, index.GRPCRouteKind, index.ListenerSetKind)
	c.omit(!c.HasLive() && routes, "live AuthPolicies, routes and Gateways (needs --cluster)")
	a := &authCheck{checker: c, live: c.HasLive(), before: s.Settle(), generatedBefore: map[string]bool{}}
	a.gateways = lists.Where(slices.Collect(maps.Keys(c.Stored)), func(id offline.Identity) bool { return id.Kind == offline.GatewayKind })
	for id, settled := range a.before {
		a.generatedBefore[id+string(offline.Encode(settled.Manifests()))] = true
	}
	for _, filter := range s.Filters() {
		a.generatedBefore[string(offline.Encode(filter))] = true
	}
	weights := c.Weights()
	return &job{
		chains: map[offline.Kind]webhook.Reviewer{offline.PolicyKind: webhook.AuthChain(s.Options, a.admit, c.schemes())},
		stored: func(d *offline.Object, _ []byte, _ webhook.Verdict) {
			// The reconciler gives an admitted policy its hosts before the next one comes.
			if d.Kind == offline.PolicyKind {
				s.Sync(types.NamespacedName{Namespace: d.Namespace, Name: d.Name})
			}
		},
		finish: func() {
			c.omit(c.Files.Defines(offline.PolicyKind) && c.Schema == nil, "each authScheme against the installed AuthConfig CRD (needs --cluster)")
			a.reconcile()
			c.AddTooHeavy(c.out, report.Failure, weights)
		},
	}
}

func (a *authCheck) admit(_ context.Context, p, old *index.AuthPolicy) (auth.Admission, error) {
	if old != nil {
		old = a.Auth.Objects().Policies.Get(old.Namespace, old.Name) // with the status that it has come to
	}
	admission := a.Auth.Resolver().Admit(p, old)
	if res := admission.Result; res != nil && a.unseenTarget(res) != "" {
		admission.Warnings = admission.Warnings[1:] // a policy's own problem is its first warning
	}
	return admission, nil
}

// unseenTarget says what a policy needs, and may well exist where we have not looked.
func (a *authCheck) unseenTarget(res *auth.Result) string {
	switch missing := a.missingParents(res); {
	case missing != "" && a.Auth.Partial:
		return missing + " could not be read"
	case missing != "" && !a.live:
		return missing + " is not in the files (needs --base or --cluster)"
	}
	return ""
}

// missingParents names the Gateways or ListenerSets for want of which a policy has no hosts. Those are often
// kept elsewhere, while a route belongs in the files of its policy.
func (a *authCheck) missingParents(res *auth.Result) string {
	ref, route := res.Policy.Spec.TargetRef, res.Claim.Target.Route
	switch {
	case res.Problem == nil:
	case res.MissingGateways() != nil:
		return "Gateway " + lists.Brief(res.MissingGateways())
	case res.Problem.Reason == index.ReasonTargetNotFound && ref.Kind == index.GatewayKind:
		if name := (types.NamespacedName{Namespace: res.Name.Namespace, Name: ref.Name}); !a.live && !a.definesGatewayLike(name) {
			return "Gateway " + name.String()
		}
	case res.Problem.Reason == index.ReasonTargetNotAttached && route != nil:
		var sets []string
		for _, parent := range route.ListenerSets {
			if name := parent.Gateway; a.Auth.Objects().ListenerSets.Get(name.Namespace, name.Name) == nil {
				sets = append(sets, name.String())
			}
		}
		if sets != nil {
			return "ListenerSet " + lists.Brief(lists.Set(sets))
		}
	}
	return ""
}

// definesGatewayLike reports whether the files have a Gateway that may be meant: one with the namespace, or the name.
func (a *authCheck) definesGatewayLike(name types.NamespacedName) bool {
	return slices.ContainsFunc(a.gateways, func(id offline.Identity) bool { return id.Namespace == name.Namespace || id.Name == name.Name })
}

// reconcile does what the reconciler would once the files are applied. It covers the policies in the
// files, and the live ones that the files change: no webhook sees a route that breaks a policy.
func (a *authCheck) reconcile() {
	type remark struct {
		object  report.Object
		message string
	}
	said := map[remark]bool{}
	for _, finding := range a.out.Findings {
		said[remark{finding.Object, finding.Message}] = true
	}
	after, unseen := a.Auth.Settle(), map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(after)) {
		result, was := after[id], a.before[id]
		obj := a.Describe(offline.PolicyKind, &result.Policy.Meta)
		inFiles := obj.File != ""
		if target := a.unseenTarget(result.Result); target != "" {
			unseen[target] = append(unseen[target], id)
		} else if problem := result.Problem; problem != nil && !said[remark{obj, problem.Message}] {
			// A live policy that lacks its target, or was at fault already, does not fail these files.
			message, related := "it would not be accepted: "+problem.Message, a.targetInFiles(result.Policy)
			switch worse := was == nil || was.Problem == nil || was.Problem.Reason != problem.Reason; {
			case worse && !result.HandingOver && problem.Reason != index.ReasonTargetNotFound && problem.Reason != index.ReasonTargetNotAttached:
				a.out.Add(report.Failure, "auth-accepted", obj, message, related...)
			case (worse || inFiles) && !result.HandingOver:
				a.out.Add(report.Warning, "auth-accepted", obj, message, related...)
			}
		}
		if result.Shadowed != nil && (was == nil || was.Shadowed == nil) {
			a.out.Add(report.Failure, "auth-enforced", obj, "it would not be enforced: "+result.Shadowed.Message)
		}
		if objects := result.Manifests(); inFiles || !a.generatedBefore[id+string(offline.Encode(objects))] {
			a.generated.Objects = append(a.generated.Objects, objects...)
		}
	}
	for _, target := range slices.Sorted(maps.Keys(unseen)) {
		a.out.Omit("the hosts of AuthPolicy " + lists.Brief(unseen[target]) + ", since " + target)
	}
	for _, filter := range a.Auth.Filters() {
		if object := offline.Encode(filter); !a.generatedBefore[string(object)] {
			a.generated.Objects = append(a.generated.Objects, object)
		}
	}
}

// targetInFiles points at the likely cause when a live policy is at fault.
func (c *checker) targetInFiles(p *index.AuthPolicy) []report.Object {
	if d := c.Objects[offline.Identity{Kind: offline.Kind(p.Spec.TargetRef.Kind), Namespace: p.Namespace, Name: p.Spec.TargetRef.Name}]; d.InFiles() {
		return []report.Object{d.Describe()}
	}
	return nil
}
