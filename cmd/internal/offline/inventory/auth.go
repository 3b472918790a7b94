package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hostwarden/hostwarden/cmd/internal/offline"
	"github.com/hostwarden/hostwarden/cmd/internal/options"
	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/hosts"
	"github.com/hostwarden/hostwarden/internal/lists"
)

// policies is what the inventory keeps of the auth job's answer.
type policies struct {
	// aimedAt has the policies by their target.
	aimedAt map[offline.Identity][]*preview.Settled
}

// attachment is a route on a Gateway, or with no gateway on any.
type attachment struct {
	route   offline.Identity
	gateway string
}

// attachedRoutes returns the rows of the routes that a listener serves, and where each is attached.
func (s *surveyor) attachedRoutes() ([]report.Exposure, map[attachment]bool) {
	picture := s.Auth.Picture()
	settled := picture.Policies
	s.aimedAt = map[offline.Identity][]*preview.Settled{}
	for _, id := range slices.Sorted(maps.Keys(settled)) {
		p := settled[id].Policy
		target := offline.Identity{Kind: offline.Kind(p.Spec.TargetRef.Kind), Namespace: p.Namespace, Name: p.Spec.TargetRef.Name}
		s.aimedAt[target] = append(s.aimedAt[target], settled[id])
	}
	var rows []report.Exposure
	attached := map[attachment]bool{}
	for _, e := range picture.Exposures() {
		route := offline.Identity{Kind: offline.Kind(e.Route.Kind()), Namespace: e.Route.Namespace, Name: e.Route.Name}
		attached[attachment{route, "Gateway " + e.Gateway.String()}], attached[attachment{route: route}] = true, true
		rows = append(rows, s.attachedRoute(route, e))
	}
	return rows, attached
}

func (s *surveyor) attachedRoute(id offline.Identity, e preview.Exposure) report.Exposure {
	var o *hosts.Object
	if table := s.Hosts.Objects[hosts.Kind(id.Kind)]; table != nil {
		o = table.Get(id.Namespace, id.Name)
	}
	row := s.row(s.Describe(id.Kind, &e.Route.Meta), o, e.Host)
	row.Gateway = new(s.DescribeGateway(e.Gateway))
	shown := lists.Map(e.Judges, func(judge preview.Judge) *preview.Settled { return judge.Policy })
	if len(shown) == 0 && e.Meant != nil && e.Denied {
		shown = append(shown, e.Meant)
	}
	for _, p := range shown {
		s.addPolicy(&row, p)
	}
	switch {
	case e.Open && len(shown) == 0:
	case e.Open:
		row.Access = report.AccessPartly
	case len(e.Judges) == 0:
		row.Access = report.AccessDenied
	case slices.ContainsFunc(row.Policies, func(judge report.Judge) bool { return slices.Contains(judge.Authentication, "anonymous") }):
		row.Access = report.AccessAnonymous
	default:
		row.Access = report.AccessChecked
	}
	// The Gateway's own policy would cover what seems open.
	if s.unseen[offline.PolicyKind] && e.Gateway.Namespace != s.namespace && e.Open {
		row.Access = report.AccessUnknown
	}
	for _, p := range s.aimedAt[id] {
		if !slices.Contains(shown, p) && p.Problem != nil {
			row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s is not accepted: %s", p.Policy.ID(), p.Problem.Message))
		}
	}
	return row
}

func (s *surveyor) addPolicy(row *report.Exposure, p *preview.Settled) {
	policy := s.Standing(p)
	row.Policies = append(row.Policies, report.Judge{Object: policy.Object, Authentication: policy.Authentication, Enforced: policy.Enforced})
	if policy.Problem != "" {
		row.Problems = append(row.Problems, fmt.Sprintf("AuthPolicy %s: %s", p.Policy.ID(), policy.Problem))
	}
}

// otherRoute is a route that no listener is known to serve, or one that no policy can guard.
func (s *surveyor) otherRoute(id offline.Identity, o *hosts.Object, host, parent string) report.Exposure {
	row := s.row(s.DescribeHolder(o), o, host)
	parentKind, name, _ := strings.Cut(parent, " ")
	namespace, name, _ := strings.Cut(name, "/")
	row.Gateway = new(s.Describe(offline.Kind(parentKind), &index.Meta{Namespace: namespace, Name: name}))
	known := offline.Kind(parentKind) == offline.GatewayKind && s.Auth.Objects().Gateways.Get(namespace, name) != nil
	switch {
	case o.Kind == hosts.TLSRoute: // it is passed through, so no policy sees its requests
	case !s.Rules.Has(options.Auth):
		row.Access = report.AccessUnknown
	case s.live && !s.unseen[offline.GatewayKind] || known && !s.unseen[offline.NamespaceKind] && s.hasNamespace(id.Namespace):
		row.Access, row.Problems = report.AccessNotServed, append(row.Problems, "no listener of "+parent+" admits it")
	default:
		row.Access, row.Problems = report.AccessUnknown, append(row.Problems, "whether "+parent+" serves it cannot be told from what was read")
		for _, p := range s.aimedAt[id] {
			judge := report.Judge{Object: s.Describe(offline.PolicyKind, &p.Policy.Meta), Authentication: spec.Authentication(p.Policy.Spec.AuthScheme)}
			row.Policies = append(row.Policies, judge)
		}
	}
	return row
}
