package check

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
	"github.com/hostwarden/hostwarden/webhook"
)

// authCheck is the auth job's part in one check. A review compares two pictures of the whole cluster, so the policies are
// judged together, as long as no two have one name or one target.
type authCheck struct {
	*checker
	// live is without the files, and before is without the batch.
	live, before *preview.Picture
	batch        []write
	// taken has the names and the targets in the batch, and batches counts those so far.
	taken   sets.Set[offline.Identity]
	batches int
	// unseen has, for each Gateway or ListenerSet that may well exist where we have not looked, the policies that need it.
	unseen map[string][]string
}

// write is a policy that is stored and not yet judged among the others, with what it replaces.
type write struct {
	policy, old *offline.Object
	oldStored   []byte
}

func (c *checker) prepareAuth() *job {
	a := &authCheck{checker: c, live: c.Auth.Picture(), taken: sets.New[offline.Identity](), unseen: map[string][]string{}}
	routes := c.Files.Defines(offline.PolicyKind, offline.RouteKind, offline.GatewayKind, index.GRPCRouteKind, index.ListenerSetKind)
	c.omit(!c.HasLive() && routes, "live AuthPolicies, routes and Gateways (needs --cluster)")
	var current write
	later := func(context.Context, *index.AuthPolicy, *index.AuthPolicy) (auth.Admission, error) {
		a.batch = append(a.batch, current)
		return auth.Admission{}, nil
	}
	return &job{
		chains: map[offline.Kind]webhook.Reviewer{offline.PolicyKind: webhook.AuthChain(c.Rules.AuthOptions(), later, c.schemes())},
		next: func(d *offline.Object) {
			a.makeRoom(d)
			current = write{d, c.Objects[d.Identity], c.Stored[d.Identity]}
		},
		stored: func(*offline.Object, []byte, webhook.Verdict) {},
		finish: func() {
			c.omit(c.Files.Defines(offline.PolicyKind) && c.Schema == nil, "each authScheme against the installed AuthConfig CRD (needs --cluster)")
			a.admitBatch()
			for _, target := range slices.Sorted(maps.Keys(a.unseen)) {
				a.out.Omit("the hosts of AuthPolicy " + lists.Brief(lists.Set(a.unseen[target])) + ", since " + target)
			}
			a.admitRouting()
			a.reconcile()
		},
	}
}

// makeRoom judges the batch if a policy could change what becomes of one in it.
func (a *authCheck) makeRoom(policy *offline.Object) {
	var spec struct{ TargetRef index.TargetRef }
	policy.ReadSpec(&spec)
	target := offline.Identity{Kind: offline.Kind(spec.TargetRef.Kind), Namespace: policy.Namespace, Name: spec.TargetRef.Name}
	if a.before == nil || a.taken.HasAny(policy.Identity, target) && a.batches < maxPasses {
		a.admitBatch()
		a.before, a.taken = a.Auth.Picture(), sets.New[offline.Identity]()
		a.batches++
	}
	a.taken.Insert(policy.Identity, target)
}

// admitBatch asks what the webhook would, and takes the refused policies back.
func (a *authCheck) admitBatch() {
	after := a.Auth.Picture()
	for _, w := range lists.Where(a.batch, func(w write) bool { return a.Objects[w.policy.Identity] == w.policy }) {
		p := after.Policies[types.NamespacedName{Namespace: w.policy.Namespace, Name: w.policy.Name}]
		admission := after.AdmitPolicy(p.NamespacedName(), a.before.Cluster)
		if admission.Refusal != nil {
			a.out.Add(report.Failure, "auth-hosts", w.policy.Describe(), admission.Refusal.Message)
			a.Restore(w.policy.Identity, w.old, w.oldStored)
			continue
		}
		if target := a.unseenTarget(after, p); target != "" {
			a.unseen[target] = append(a.unseen[target], p.ID())
			admission.Warnings = lists.Without(admission.Warnings, func(warning string) bool { return warning == p.Problem.Message })
		}
		a.warn(w.policy, webhook.Verdict{Warnings: admission.Warnings})
	}
	a.batch = nil
}

// admitRouting asks the webhook for routes, Gateways and ListenerSets.
func (a *authCheck) admitRouting() {
	after := a.Auth.Picture()
	for _, o := range a.Objects {
		ref := routing.Ref{Kind: string(o.Kind), Namespace: o.Namespace, Name: o.Name}
		if !o.InFiles() || after.Objects.Routes[ref] == nil && after.Objects.Parents[ref] == nil {
			continue
		}
		if refusal := after.AdmitRouting(ref, a.live.Cluster); refusal != "" {
			a.out.Add(report.Failure, "auth-routing", o.Describe(), refusal)
		}
	}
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
		was := a.live.Policies[p.NamespacedName()]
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
		a.generated.Objects = after.Manifests(a.live)
	}
}
