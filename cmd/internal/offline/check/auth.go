package check

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/openapi"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/lists"
	"github.com/hostwarden/hostwarden/internal/routing"
	"github.com/hostwarden/hostwarden/webhook"
)

// maxOneByOne bounds the policies in the files times the routes and policies in all. A review compares two pictures of the
// whole cluster, so beyond it the policies share one: that of all the files.
const maxOneByOne = 20_000

// authCheck is the auth job's part in one check.
type authCheck struct {
	*checker
	// live is without the files, and whole with them all. That is nil until it is needed.
	live, whole *preview.Picture
	// admitted has each policy as it is live, or as it was when it passed.
	admitted map[types.NamespacedName]*auth.Policy
	// unseen has, for each Gateway or ListenerSet that may well exist where we have not looked, the policies that need it.
	unseen map[string][]string
}

func (c *checker) prepareAuth() *job {
	a := &authCheck{checker: c, live: c.Auth.Picture(), unseen: map[string][]string{}}
	a.admitted = maps.Clone(a.live.Policies)
	routes := c.Files.Defines(offline.PolicyKind, offline.RouteKind, offline.GatewayKind, index.GRPCRouteKind, index.ListenerSetKind)
	c.omit(!c.HasLive() && routes, "live AuthPolicies, routes and Gateways (needs --cluster)")
	return &job{
		chains: map[offline.Kind]webhook.Reviewer{offline.PolicyKind: webhook.AuthChain(c.Rules.AuthOptions(), a.admit, c.schemes())},
		finish: func() {
			c.omit(c.Files.Defines(offline.PolicyKind) && c.Schema == nil,
				"each authScheme against the installed AuthConfig CRD (needs --cluster)")
			for _, target := range slices.Sorted(maps.Keys(a.unseen)) {
				a.out.Omit("the hosts of AuthPolicy " + lists.Brief(lists.Set(a.unseen[target])) + ", since " + target)
			}
			a.admitRouting()
			a.reconcile()
		},
	}
}

func (a *authCheck) admit(_ context.Context, given, old *index.AuthPolicy) (auth.Admission, error) {
	policies, name := a.out.Checked[string(offline.PolicyKind)], given.NamespacedName()
	if a.whole == nil && policies > 1 && policies*(policies+len(a.Auth.Routes)+len(a.live.Policies)) > maxOneByOne {
		a.whole = a.Estate.World(&report.Header{}).Auth.Picture() // the check proper reports what is wrong with the files
	}
	before, after := a.live, a.whole
	retargeted := old != nil && old.Spec.TargetRef != given.Spec.TargetRef
	if after == nil || after.Policies[name] == nil || retargeted {
		next := *given
		if old == nil || retargeted { // on a target that it has not got yet, it is the youngest
			next.Created = 0
		}
		before, after = a.Auth.Picture(), a.Auth.PictureWith(&next)
	}
	p, admission := after.Policies[name], after.AdmitPolicy(name, before.Cluster)
	if admission.Refusal != nil {
		return admission, nil
	}
	a.admitted[name] = p
	if target := a.unseenTarget(after, p); target != "" {
		a.unseen[target] = append(a.unseen[target], p.ID())
		admission.Warnings = lists.Without(admission.Warnings, func(warning string) bool { return warning == p.Problem.Message })
	}
	return admission, nil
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

// reconcile finds the stored policies that a later write breaks, which no webhook would see.
func (a *authCheck) reconcile() {
	after := a.Auth.Picture()
	for _, p := range after.Sorted {
		was := a.admitted[p.NamespacedName()]
		if was == nil {
			continue
		}
		obj := a.Describe(offline.PolicyKind, &p.Meta)
		var related []report.Object
		target := a.Objects[offline.Identity{Kind: offline.Kind(p.Target.Kind), Namespace: p.Namespace, Name: p.Target.Name}]
		if target.InFiles() {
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

// installedSchemes implements webhook.SchemeChecker without the webhook's dry run, which needs the
// right to write. Every user may read the API server's OpenAPI documents.
type installedSchemes struct{ spec *openapi.Schema }

// schemes returns nil if neither a cluster nor a base tells what an AuthConfig may hold.
func (c *checker) schemes() webhook.SchemeChecker {
	policies := c.Files.Defines(offline.PolicyKind)
	c.omit(policies, "the expressions, selectors and Rego in each authScheme (left to Authorino)")
	if c.Schema == nil {
		return nil
	}
	c.omit(policies, "the CEL rules of the AuthConfig CRD (left to the webhook)")
	return installedSchemes{c.Schema}
}

func (s installedSchemes) CheckScheme(_ context.Context, p *index.AuthPolicy) (string, error) {
	var scheme map[string]any
	_ = json.Unmarshal(p.Spec.AuthScheme, &scheme) // what is no object leaves it nil
	if scheme == nil {
		return "", nil // the rule before has refused it
	}
	scheme["hosts"] = []any{"trial.invalid"}
	const wayOut = "; see kubectl explain authconfig.spec"
	problems := s.spec.Check(scheme, "spec.authScheme")
	switch {
	case problems.Unknown != nil:
		return unknownFields(problems) + ": the installed AuthConfig CRD would drop it, which can let requests through; " +
			"correct or remove it" + wayOut, nil
	case problems.Invalid != nil:
		return "the installed AuthConfig CRD refuses the scheme: " + listProblems(problems.Invalid) + wayOut, nil
	}
	return "", nil
}

func unknownFields(problems openapi.Problems) string {
	var fields []string
	for _, path := range problems.Unknown {
		fields = append(fields, fmt.Sprintf("unknown field %q", path))
	}
	return listProblems(fields)
}
