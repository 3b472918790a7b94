package offline

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
)

var (
	authConfigResource  = generated.Config.Resource()
	envoyFilterResource = generated.Filter.Resource()
	istioPolicyResource = generated.Check.Resource()
)

// IsGenerated reports whether hostwarden has written the object. Our label alone does not say so, since any file may have it.
func (o *Object) IsGenerated() bool {
	mayBe := o.stored && slices.Contains([]Kind{AuthConfigKind, IstioPolicyKind, EnvoyFilterKind}, o.Kind)
	return mayBe && o.HasOurLabel()
}

// HasOurLabel reports whether the object passes for a generated one, as in a dump of a cluster.
func (o *Object) HasOurLabel() bool {
	return o.Metadata.Labels[generated.ManagedByLabel] == "hostwarden"
}

// namesPorts reports whether the object is a policy whose generated objects rest on its Gateway's Service.
func (o *Object) namesPorts() bool {
	var spec struct{ Rules []index.Rule }
	if o.Kind == PolicyKind {
		o.ReadSpec(&spec)
	}
	return slices.ContainsFunc(spec.Rules, func(rule index.Rule) bool { return rule.Ports != nil })
}

// authSet holds the auth job's objects.
type authSet struct {
	auth.Objects
	Stored  *plan.Stored
	options auth.Options
	// Partial says that other namespaces' objects could not all be read.
	Partial bool
	// asItStands says that it is a cluster with nothing laid over it, and Comparable that its stored objects can then be
	// held against the intended ones.
	asItStands, Comparable bool
	verdicts               *auth.Verdicts
	// picture is nil after a change.
	picture *preview.Picture
}

func newAuthSet(e *Estate) *authSet {
	s := &authSet{Objects: auth.NewObjects(), Stored: plan.NewStored(), options: e.Rules.AuthOptions(), verdicts: &auth.Verdicts{}}
	s.Partial = e.Unread.HasAny(GatewayKind, PolicyKind, RouteKind)
	s.asItStands = e.Cluster != nil && e.Base == nil && len(e.Files.Objects)+len(e.Earlier.Objects) == 0
	s.Comparable = s.asItStands && !s.Partial && !e.Cluster.Guessed && !e.Unread.HasAny(AuthConfigKind, IstioPolicyKind, EnvoyFilterKind, serviceKind)
	return s
}

func (s *authSet) put(k Kind, data []byte) error {
	s.picture = nil
	switch k {
	case PolicyKind:
		return decodeInto(data, s.PutPolicy)
	case RouteKind, index.GRPCRouteKind:
		return decodeInto(data, func(route *index.FullRoute) {
			route.GRPC = k == index.GRPCRouteKind
			s.PutRoute(&route.Route)
		})
	case GatewayKind, index.ListenerSetKind:
		return decodeInto(data, s.PutParent)
	case index.GatewayClassKind:
		return decodeInto(data, s.PutClass)
	case serviceKind:
		return decodeInto(data, s.PutService)
	case NamespaceKind:
		return decodeInto(data, s.PutNamespace)
	}
	return decodeInto(data, s.Stored.Put)
}

// Picture returns what the objects come to. A later change of them does not reach it.
func (s *authSet) Picture() *preview.Picture {
	if s.picture != nil {
		return s.picture
	}
	objects := s.Objects
	objects.Policies, objects.Routes, objects.Parents = maps.Clone(s.Policies), maps.Clone(s.Routes), maps.Clone(s.Parents)
	objects.Outdated = auth.NewObjects().Outdated
	var stored *plan.Stored
	if s.Comparable {
		stored = s.Stored
	} else {
		s.Stored.Inform(&objects, nil)
	}
	s.picture = preview.New(objects, s.options, s.verdicts, stored)
	return s.picture
}

// PictureWith is Picture as it would be with one more policy.
func (s *authSet) PictureWith(p *index.AuthPolicy) *preview.Picture {
	next := *s
	next.Policies, next.picture = maps.Clone(s.Policies), nil
	next.PutPolicy(p)
	return next.Picture()
}

// DescribeScheme words how a scheme authenticates.
func DescribeScheme(p *auth.Policy) report.Scheme {
	credential := map[spec.Credential]report.Credential{
		spec.NoRequest: report.CredentialNever, spec.SomeRequests: report.CredentialSometimes, spec.EveryRequest: report.CredentialAlways,
	}
	if p.Denies || p.Summary.Methods == nil {
		return report.Scheme{}
	}
	return report.Scheme{Authentication: p.Summary.Methods, NeedsCredential: credential[p.Summary.Credential], Caveat: p.Summary.Caveat}
}

// Standing says whether a policy is accepted, and of a live one whether it is enforced.
func (w *World) Standing(p *auth.Policy) report.Policy {
	policy := report.Policy{Object: w.Describe(PolicyKind, &p.Meta), Accepted: p.Problem == nil, Scheme: DescribeScheme(p)}
	accepted, enforced := p.Condition(index.Accepted), p.Condition(index.Enforced)
	problem := cmp.Or(p.Problem, p.Unenforced(w.Auth.Picture().Pending(p)))
	reported := enforced.Reason != index.ReasonPending
	// What could not be read, or other settings, may be the very cause of a problem. So hostwarden's own word counts.
	byStatus := w.Auth.asItStands && !w.Auth.Comparable
	switch {
	case byStatus && !reported:
		policy.Accepted, policy.Problem = true, "hostwarden has not reported on its current spec; see whether it is running"
	case byStatus && accepted.Status != metav1.ConditionTrue:
		policy.Accepted, policy.Problem = false, accepted.Message
	case (byStatus || w.Auth.Comparable && p.Problem == nil && problem != nil) && reported && enforced.Status != metav1.ConditionTrue:
		policy.Accepted, policy.Problem = true, enforced.Reason+": "+enforced.Message
	case byStatus && (w.Auth.Partial || w.Cluster.Guessed):
		policy.Accepted = true
	case problem != nil:
		policy.Problem = problem.Message
	}
	if w.Auth.asItStands {
		policy.Enforced = new(policy.Problem == "")
	}
	return policy
}

// Vouches reports whether a policy can be said to do what it is meant to. Where the stored objects could not be read,
// that takes a current status.
func (w *World) Vouches(p *auth.Policy) bool {
	return p == nil || !w.Auth.asItStands || w.Auth.Comparable || p.Condition(index.Enforced).Status == metav1.ConditionTrue
}

// Judge is Standing for a policy, which may be nil, as the judge of a host.
func (w *World) Judge(p *auth.Policy, host string) *report.Policy {
	if p == nil {
		return nil
	}
	policy := w.Standing(p)
	if config := w.Auth.Picture().Config(p); config != nil {
		policy.Host, policy.AuthConfig = cmp.Or(p.Hosts.Narrowest(host), host), new(DescribeGenerated(config.ID))
	}
	return &policy
}

// DescribeGenerated names an object of a generated kind.
func DescribeGenerated(id generated.ID) report.Object {
	return report.Object{Kind: string(id.Kind), Namespace: id.Namespace, Name: id.Name}
}

// DescribeRoute is Describe for a route of the Gateway API.
func (w *World) DescribeRoute(route *index.Route) report.Object {
	return w.Describe(Kind(route.Kind()), &route.Meta)
}
