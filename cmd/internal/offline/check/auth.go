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
	"github.com/hostwarden/hostwarden/internal/routing"
	"github.com/hostwarden/hostwarden/webhook"
)

// authCheck is the auth job's part in one check. It compares what is live with what all the files come to, so that a
// policy is judged against the route that it will end up with.
type authCheck struct {
	*checker
	before *preview.Picture
	// unseen has, for each Gateway or ListenerSet that may well exist where we have not looked, the policies that need it.
	unseen map[string][]string
}

func (c *checker) prepareAuth() *job {
	a := &authCheck{checker: c, before: c.Auth.Picture(), unseen: map[string][]string{}}
	routes := c.Files.Defines(offline.PolicyKind, offline.RouteKind, offline.GatewayKind, index.GRPCRouteKind, index.ListenerSetKind)
	c.omit(!c.HasLive() && routes, "live AuthPolicies, routes and Gateways (needs --cluster)")
	later := func(context.Context, *index.AuthPolicy, *index.AuthPolicy) (auth.Admission, error) {
		return auth.Admission{}, nil
	}
	return &job{
		chains: map[offline.Kind]webhook.Reviewer{offline.PolicyKind: webhook.AuthChain(c.Rules.AuthOptions(), later, c.schemes())},
		stored: func(*offline.Object, []byte, webhook.Verdict) {},
		finish: func() {
			c.omit(c.Files.Defines(offline.PolicyKind) && c.Schema == nil, "each authScheme against the installed AuthConfig CRD (needs --cluster)")
			a.admit()
			a.reconcile()
		},
	}
}

// admit asks what the webhooks would, and takes the refused policies back.
func (a *authCheck) admit() {
	after := a.Auth.Picture()
	for _, o := range a.Objects {
		ref := routing.Ref{Kind: string(o.Kind), Namespace: o.Namespace, Name: o.Name}
		name := types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
		switch {
		case !o.InFiles():
		case o.Kind == offline.PolicyKind:
			a.admitPolicy(after, after.Policies[name], o.Describe())
		case after.Objects.Routes[ref] != nil || after.Objects.Parents[ref] != nil:
			if refusal := after.AdmitRouting(ref, a.before.Cluster); refusal != "" {
				a.out.Add(report.Failure, "auth-routing", o.Describe(), refusal)
			}
		}
	}
	for _, target := range slices.Sorted(maps.Keys(a.unseen)) {
		a.out.Omit("the hosts of AuthPolicy " + lists.Brief(lists.Set(a.unseen[target])) + ", since " + target)
	}
}

func (a *authCheck) admitPolicy(after *preview.Picture, p *auth.Policy, obj report.Object) {
	was := a.before.Policies[p.NamespacedName()]
	if was != nil && was.Generation == p.Generation {
		return // the webhook passes an unchanged spec
	}
	admission := after.AdmitPolicy(p.NamespacedName(), a.before.Cluster)
	if admission.Refusal != nil {
		a.out.Add(report.Failure, "auth-hosts", obj, admission.Refusal.Message)
		a.Auth.Restore(p.NamespacedName(), was)
		return
	}
	if target := a.unseenTarget(after, p); target != "" {
		a.unseen[target] = append(a.unseen[target], p.ID())
		admission.Warnings = lists.Without(admission.Warnings, func(warning string) bool { return warning == p.Problem.Message })
	}
	a.warn(a.Objects[offline.IdentityOf(obj)], webhook.Verdict{Warnings: admission.Warnings})
}

// unseenTarget names the Gateways or ListenerSets for want of which a policy has no hosts, if they may exist where we have not
// looked. Those are often kept elsewhere, while a route belongs in the files of its policy.
func (a *authCheck) unseenTarget(after *preview.Picture, p *auth.Policy) string {
	if p.Problem == nil || len(p.Scopes) > 0 || a.HasLive() && !a.Auth.Partial {
		return ""
	}
	missing := lists.Map(after.MissingGateways(p.Target), func(name string) string { return "Gateway " + name })
	if route := after.Objects.Routes[p.Target]; route != nil {
		for _, parent := range route.ListenerSets {
			if set := routing.RefTo(index.ListenerSetKind, parent.Gateway); after.Objects.Parents[set] == nil {
				missing = append(missing, set.String())
			}
		}
	}
	// The files may have the Gateway that is meant: one with the namespace, or the name.
	misspelt := p.OnGateway() && slices.ContainsFunc(a.Files.Objects, func(o *offline.Object) bool {
		return o.Kind == offline.GatewayKind && (o.Namespace == p.Namespace || o.Name == p.Target.Name)
	})
	switch {
	case missing == nil || misspelt:
		return ""
	case a.HasLive():
		return lists.Brief(lists.Set(missing)) + " could not be read"
	}
	return lists.Brief(lists.Set(missing)) + " is not in the files (needs --base or --cluster)"
}

// reconcile finds the live policies that the files break, which no webhook would see.
func (a *authCheck) reconcile() {
	after := a.Auth.Picture()
	for _, p := range after.Sorted {
		was := a.before.Policies[p.NamespacedName()]
		if was == nil || was.Generation != p.Generation {
			continue
		}
		obj := a.Describe(offline.PolicyKind, &p.Meta)
		var related []report.Object
		if target := a.Objects[offline.Identity{Kind: offline.Kind(p.Target.Kind), Namespace: p.Namespace, Name: p.Target.Name}]; target.InFiles() {
			related = append(related, target.Describe())
		}
		switch {
		case p.Problem != nil && (was.Problem == nil || was.Problem.Reason != p.Problem.Reason):
			severity := report.Failure
			if len(p.Scopes) == 0 { // its route serves nothing either
				severity = report.Warning
			}
			a.out.Add(severity, "auth-accepted", obj, "it would not be accepted: "+p.Problem.Message, related...)
		case p.Caveat != nil && (was.Caveat == nil || was.Caveat.Reason != p.Caveat.Reason):
			a.out.Add(report.Failure, "auth-enforced", obj, "it would not be enforced: "+p.Caveat.Message, related...)
		}
	}
	if a.out.Generated != nil {
		a.generated.Objects = after.Manifests(a.before)
	}
}
