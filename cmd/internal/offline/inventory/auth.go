package inventory

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// addAttachedRoutes adds the routes that a listener serves.
func (s *surveyor) addAttachedRoutes() {
	picture := s.Auth.Picture()
	s.aimedAt = map[offline.Identity][]*auth.Policy{}
	for _, p := range picture.Sorted {
		target := offline.Identity{Kind: offline.Kind(p.Spec.TargetRef.Kind), Namespace: p.Namespace, Name: p.Spec.TargetRef.Name}
		s.aimedAt[target] = append(s.aimedAt[target], p)
	}
	for _, e := range picture.Exposures() {
		route := offline.IdentityOf(s.DescribeRoute(e.Route))
		s.attached.Insert(attachment{route, "Gateway " + e.Gateway.ID()}, attachment{route: route})
		s.add(s.attachedRoute(route, e))
	}
}

var accessNames = map[preview.Access]report.Access{
	preview.Open: report.AccessOpen, preview.PartlyOpen: report.AccessPartly, preview.Anonymous: report.AccessAnonymous,
	preview.Unknown: report.AccessUnknown, preview.Checked: report.AccessChecked, preview.Denied: report.AccessDenied,
}

func (s *surveyor) attachedRoute(id offline.Identity, e preview.Exposure) report.Exposure {
	row := s.row(id, e.Host)
	row.Gateway = new(s.Describe(offline.GatewayKind, &e.Gateway.Meta))
	access, shown := e.Access(), e.Judge
	if e.Gateway.Unprotected == "" { // whatever a neighbour's check sends, the route's own policy judges
		shown = cmp.Or(shown, e.Meant)
	}
	// A Gateway's own policy that was not read would cover what seems open.
	unseenFloor := s.Unknown.Has(offline.PolicyKind) && e.Gateway.Namespace != s.Asked() && e.Open
	if unseenFloor || access > preview.Unknown && !s.Vouches(shown) {
		access = preview.Unknown
	}
	row.Access = accessNames[access]
	if shown != nil {
		policy := s.Standing(shown)
		row.Policies = append(row.Policies, report.Judge{Object: policy.Object, Scheme: policy.Scheme, Enforced: policy.Enforced})
		for _, problem := range lists.Without([]string{policy.Caveat, policy.Problem}, func(text string) bool { return text == "" }) {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s: %s", shown.ID(), problem))
		}
	}
	if e.Why != "" && !slices.Contains(row.Problems, e.Why) {
		row.Problems = append(row.Problems, e.Why)
	}
	for _, p := range s.aimedAt[id] {
		if p != shown && p.Problem != nil {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s is not accepted: %s", p.ID(), p.Problem.Message))
		}
	}
	return row
}

// unattachedRoute is a route that no listener is known to serve.
func (s *surveyor) unattachedRoute(id offline.Identity, host string, parent hosts.Parent) report.Exposure {
	row := s.onParent(id, host, parent)
	labelled := s.Objects[offline.Identity{Kind: offline.NamespaceKind, Name: id.Namespace}] != nil
	seesAll := s.HasLive() && !s.Unknown.HasAny(offline.GatewayKind, offline.NamespaceKind)
	switch {
	case !s.Rules.Has(options.Auth):
		row.Access = report.AccessUnknown
	case seesAll || labelled && s.knows(offline.IdentityOf(*row.Gateway)):
		row.Access, row.Problems = report.AccessNotServed, append(row.Problems, "no listener of "+string(parent)+" admits it")
	default:
		row.Access = report.AccessUnknown
		row.Problems = append(row.Problems, "whether "+string(parent)+" serves it cannot be told from what was read")
		for _, p := range s.aimedAt[id] {
			row.Policies = append(row.Policies, report.Judge{Object: s.Describe(offline.PolicyKind, &p.Meta), Scheme: offline.DescribeScheme(p)})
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
