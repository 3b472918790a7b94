package inventory

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/hosts"
)

// addAttachedRoutes adds the routes that a listener serves.
func (s *surveyor) addAttachedRoutes() {
	picture := s.Auth.Present()
	settled := picture.Policies
	s.aimedAt = map[offline.Identity][]*preview.Settled{}
	for _, id := range slices.Sorted(maps.Keys(settled)) {
		p := settled[id].Policy
		target := offline.Identity{Kind: offline.Kind(p.Spec.TargetRef.Kind), Namespace: p.Namespace, Name: p.Spec.TargetRef.Name}
		s.aimedAt[target] = append(s.aimedAt[target], settled[id])
	}
	for _, e := range picture.Exposures() {
		route := offline.Identity{Kind: offline.Kind(e.Route.Kind()), Namespace: e.Route.Namespace, Name: e.Route.Name}
		s.attached.Insert(attachment{route, "Gateway " + e.Gateway.String()}, attachment{route: route})
		s.add(s.attachedRoute(route, e))
	}
}

func (s *surveyor) attachedRoute(id offline.Identity, e preview.Exposure) report.Exposure {
	row := s.row(id, e.Host)
	row.Gateway = new(s.DescribeGateway(e.Gateway))
	access, shown := e.Access(), []*preview.Settled(nil)
	for _, judge := range e.Judges {
		access, shown = min(access, s.Access(judge)), append(shown, judge.Policy)
		if policy := s.Judge(judge); policy != nil {
			addPolicy(&row, *policy)
		} else {
			row.Problems = append(row.Problems, "AuthConfig "+judge.Config.NamespacedName().String()+" may judge it, and has no AuthPolicy")
		}
	}
	if len(shown) == 0 && e.Meant != nil && e.Denied {
		shown = append(shown, e.Meant)
		addPolicy(&row, s.Standing(e.Meant))
	}
	row.Access = accessNames[access]
	if len(shown) == 0 && e.Meant != nil && s.Auth.Stored && !e.Meant.IsCurrent() {
		row.Problems = append(row.Problems, "hostwarden has not caught up with AuthPolicy "+e.Meant.Policy.ID()+"; see whether it is running")
	}
	if e.Why != "" {
		row.Problems = append(row.Problems, e.Why)
	}
	// The Gateway's own policy would cover what seems open.
	if s.Unknown.Has(offline.PolicyKind) && e.Gateway.Namespace != s.Asked() && e.Open {
		row.Access = report.AccessUnknown
	}
	for _, p := range s.aimedAt[id] {
		if !slices.Contains(shown, p) && p.Problem != nil {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s is not accepted: %s", p.Policy.ID(), p.Problem.Message))
		}
	}
	return row
}

var accessNames = map[preview.Access]report.Access{
	preview.Open: report.AccessOpen, preview.PartlyOpen: report.AccessPartly, preview.Anonymous: report.AccessAnonymous,
	preview.Unknown: report.AccessUnknown, preview.Checked: report.AccessChecked, preview.Denied: report.AccessDenied,
}

func addPolicy(row *report.Exposure, policy report.Policy) {
	row.Policies = append(row.Policies, report.Judge{Object: policy.Object, Scheme: policy.Scheme, Enforced: policy.Enforced})
	for _, problem := range []string{policy.Caveat, policy.Problem} {
		if problem != "" {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s/%s: %s", policy.Object.Namespace, policy.Object.Name, problem))
		}
	}
}

// unattachedRoute is a route that no listener is known to serve.
func (s *surveyor) unattachedRoute(id offline.Identity, host string, parent hosts.Parent) report.Exposure {
	row := s.onParent(id, host, parent)
	known := s.knows(offline.IdentityOf(*row.Gateway))
	labelled := s.Objects[offline.Identity{Kind: offline.NamespaceKind, Name: id.Namespace}] != nil
	switch {
	case !s.Rules.Has(options.Auth):
		row.Access = report.AccessUnknown
	case s.HasLive() && !s.Unknown.HasAny(offline.GatewayKind, offline.NamespaceKind) || known && labelled:
		row.Access, row.Problems = report.AccessNotServed, append(row.Problems, "no listener of "+string(parent)+" admits it")
	default:
		row.Access = report.AccessUnknown
		row.Problems = append(row.Problems, "whether "+string(parent)+" serves it cannot be told from what was read")
		for _, p := range s.aimedAt[id] {
			judge := report.Judge{Object: s.Describe(offline.PolicyKind, &p.Policy.Meta), Scheme: offline.DescribeScheme(spec.Summarize(p.Policy.Spec.AuthScheme))}
			row.Policies = append(row.Policies, judge)
		}
	}
	return row
}

// knows reports whether the world has a Gateway, or a ListenerSet with its Gateway.
func (s *surveyor) knows(parent offline.Identity) bool {
	if set := s.Holder(parent); set != nil && parent.Kind == index.ListenerSetKind {
		_, namespace, name := set.Parents[0].Split()
		parent = offline.Identity{Kind: offline.GatewayKind, Namespace: namespace, Name: name}
	}
	return s.Objects[parent] != nil
}
