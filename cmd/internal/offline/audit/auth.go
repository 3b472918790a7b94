package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/lists"
)

func (a auditor) auditAuth() {
	// With routes or Gateways unread, every policy would seem to have lost its target.
	if a.Auth.Partial && a.Asked() == "" {
		return
	}
	picture := a.Auth.Picture()
	changes := picture.Upgrade()
	for _, change := range changes {
		a.out.Add(report.Warning, "auth-upgrade", a.DescribeRoute(change.Route),
			fmt.Sprintf("with this release, on host %q of Gateway %s, %s", change.Host, change.Gateway.ID(), change.Message))
	}
	// Before an upgrade no stored object is the intended one, and none is at fault for that.
	upgrading := a.Auth.Comparable && slices.ContainsFunc(slices.Collect(maps.Values(a.Auth.Stored.Objects)), func(o *generated.Object) bool {
		return o.Former != nil
	})
	if upgrading {
		a.out.Omit("whether the policies are enforced, since their objects are those of an earlier release")
	}
	a.auditPolicies(picture, upgrading)
	a.auditGateways(picture)
	a.auditStored()
}

// auditPolicies works acceptance out afresh, so that it needs no running hostwarden.
func (a auditor) auditPolicies(picture *preview.Picture, upgrading bool) {
	failed := sets.New[*auth.Policy]()
	for _, p := range picture.Sorted {
		switch policy := a.Standing(p); {
		case !policy.Accepted:
			a.out.Add(report.Failure, "auth-accepted", policy.Object, "it is not accepted: "+policy.Problem)
		case upgrading && p.Caveat != nil:
			a.out.Add(report.Failure, "auth-enforced", policy.Object, "it will not be enforced: "+p.Caveat.Message)
		case policy.Problem != "" && !upgrading:
			a.out.Add(report.Failure, "auth-enforced", policy.Object, "it is not enforced: "+policy.Problem)
		default:
			continue
		}
		failed.Insert(p)
	}
	for _, e := range picture.Exposures() {
		if e.Unsettled && !upgrading && !failed.HasAny(e.Meant, e.Judge) {
			a.out.Add(report.Failure, "auth-stored", a.DescribeRoute(e.Route),
				fmt.Sprintf("on host %q of Gateway %s, the stored objects may not do what the policies say: %s", e.Host, e.Gateway.ID(), e.Why))
		}
	}
}

// auditGateways finds what may keep the policies on a Gateway from taking effect.
func (a auditor) auditGateways(picture *preview.Picture) {
	for _, g := range picture.Gateways {
		if len(g.Scopes) == 0 {
			continue
		}
		if second := g.SecondProvider(); second != "" {
			a.out.Add(report.Warning, "auth-enforced", a.Describe(offline.GatewayKind, &g.Meta), second)
		}
		for _, hazard := range g.Hazards {
			meta := &index.Meta{Namespace: hazard.Object.Namespace, Name: hazard.Object.Name}
			a.out.Add(report.Failure, "auth-routing", a.Describe(offline.Kind(hazard.Object.Kind), meta), hazard.Message)
		}
	}
	for namespace := range picture.Used {
		if full := picture.Overdrawn(namespace); full != "" {
			a.out.Add(report.Warning, "auth-routing", report.Object{Kind: string(offline.NamespaceKind), Name: namespace}, full)
		}
	}
}

// auditStored finds the generated objects that have no policy, and the AuthConfigs that Authorino may prefer to ours.
func (a auditor) auditStored() {
	if a.Auth.Partial {
		return // the policy may be one that could not be read
	}
	for _, o := range preview.Orphans(a.Auth.Objects, a.Auth.Stored) {
		a.out.Add(report.Warning, "auth-orphan", offline.DescribeGenerated(o.ID()), fmt.Sprintf(
			"it stays in force, and follows no route, since AuthPolicy %s was deleted with its CRD or while hostwarden was not running; "+
				"apply the policy again, or delete its objects, which opens what they protect", o.Owner))
	}
	isLookupKey := func(host string) bool {
		return host == index.AnyHost || strings.HasPrefix(host, "policy/") || strings.HasPrefix(host, "open/")
	}
	for id, o := range a.Auth.Stored.Objects {
		switch {
		case id.Kind != generated.Config || len(a.Auth.Policies) == 0:
		case !o.Ours() && slices.ContainsFunc(o.Hosts, isLookupKey):
			a.out.Add(report.Failure, "auth-config", offline.DescribeGenerated(id), fmt.Sprintf(
				"it is not hostwarden's, and its host %q can take a policy's lookup key; remove that host", lists.Where(o.Hosts, isLookupKey)[0]))
		case o.Ours() && o.Place == generated.Place{}:
			a.out.Add(report.Failure, "auth-config", offline.DescribeGenerated(id),
				"it has hostwarden's label under a name that hostwarden did not give it, so it is never updated, "+
					"and may keep a lookup key from its policy; delete it, or remove the label if it is meant to stay")
		}
	}
}
