package offline

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/preview"
	"github.com/hostwarden/hostwarden/internal/auth/spec"
	"github.com/hostwarden/hostwarden/internal/domains"
)

var (
	authConfigResource  = generated.AuthConfigResource()
	envoyFilterResource = generated.EnvoyFilterResource()
	istioPolicyResource = generated.AuthorizationPolicyResource()
)

// IsGenerated reports whether hostwarden has written the object.
func (o *Object) IsGenerated() bool {
	return o.Metadata.Labels[generated.ManagedByLabel] == "hostwarden"
}

// authSet holds the auth job's objects.
type authSet struct {
	*preview.Memory
	Options auth.Options
	// Partial says that other namespaces' objects could not all be read.
	Partial bool
	// Stored says that the generated objects have been read from a cluster.
	Stored bool
	// predicts says that it shows what the policies would come to, and not what is stored or reported of them.
	predicts bool
}

func newAuthSet(e *Estate) *authSet {
	s := &authSet{Memory: preview.NewMemory(e.Rules.AuthOptions()), Options: e.Rules.AuthOptions()}
	s.Partial = e.Unread.HasAny(GatewayKind, PolicyKind, RouteKind)
	s.predicts = e.Cluster == nil || e.Base != nil || len(e.Files.Objects)+len(e.Earlier.Objects) > 0
	s.Stored = !s.predicts && !e.Unread.HasAny(AuthConfigKind, IstioPolicyKind, EnvoyFilterKind)
	return s
}

func (s *authSet) put(k Kind, data []byte) error {
	switch k {
	case PolicyKind:
		return decodeInto(data, s.PutPolicy)
	case RouteKind, index.GRPCRouteKind:
		return decodeInto(data, func(route *index.Route) {
			route.GRPC = k == index.GRPCRouteKind
			s.PutRoute(route)
		})
	case GatewayKind:
		return decodeInto(data, s.PutGateway)
	case index.ListenerSetKind:
		return decodeInto(data, s.PutListenerSet)
	case index.GatewayClassKind:
		return decodeInto(data, s.PutGatewayClass)
	case domains.Kind:
		return decodeInto(data, s.PutGrant)
	case AuthConfigKind:
		return decodeInto(data, s.PutAuthConfig)
	case IstioPolicyKind:
		return decodeInto(data, s.PutAuthorizationPolicy)
	case EnvoyFilterKind:
		return decodeInto(data, s.PutEnvoyFilter)
	default:
		return decodeInto(data, s.PutNamespace)
	}
}

// Present returns what protects the routes now: on a cluster the objects that are stored, if they could be
// read, and else those that would be.
func (s *authSet) Present() *preview.Picture {
	if s.Stored {
		return s.StoredPicture(s.Settle())
	}
	return s.Picture()
}

// Access says who gets past a judge. Where the stored objects could not be read, only a current status vouches for them.
func (w *World) Access(judge preview.Judge) preview.Access {
	if p := judge.Policy; judge.Access() == preview.Checked && !w.Auth.Stored && p != nil {
		if enforced := w.Standing(p).Enforced; enforced != nil && !*enforced {
			return preview.Unknown
		}
	}
	return judge.Access()
}

// Judge describes the policy of an AuthConfig by the scheme that is stored, or returns nil if that has no policy.
func (w *World) Judge(judge preview.Judge) *report.Policy {
	if judge.Policy == nil {
		return nil
	}
	policy := w.Standing(judge.Policy)
	policy.Host, policy.AuthConfig = judge.Host, new(DescribeGenerated(&judge.Config.Header))
	policy.Scheme = DescribeScheme(judge.Summary)
	return &policy
}

// DescribeGenerated names an object of a generated kind.
func DescribeGenerated(h *generated.Header) report.Object {
	return report.Object{Kind: h.Kind, Namespace: h.Namespace, Name: h.Name}
}

// DescribeScheme words how a scheme authenticates.
func DescribeScheme(s spec.Summary) report.Scheme {
	credential := map[spec.Credential]report.Credential{
		spec.NoRequest: report.CredentialNever, spec.SomeRequests: report.CredentialSometimes, spec.EveryRequest: report.CredentialAlways,
	}
	if s.DeniesAll || s.Methods == nil {
		return report.Scheme{}
	}
	return report.Scheme{Authentication: s.Methods, NeedsCredential: credential[s.Credential], Caveat: s.Caveat}
}

// Standing says whether a policy is accepted, and of a live one whether it is enforced.
func (w *World) Standing(r *preview.Settled) report.Policy {
	policy := report.Policy{Object: w.Describe(PolicyKind, &r.Policy.Meta), Accepted: r.Problem == nil, Scheme: DescribeScheme(spec.Summarize(r.Scheme()))}
	enforced, wouldBe := r.Given.Condition(index.Enforced), meta.FindStatusCondition(r.Status.Conditions, index.Enforced)
	// What could not be read may be the very thing that the status rests on.
	current := r.IsCurrent() || w.Auth.Partial && r.Problem != nil
	if !w.Auth.predicts && policy.Object.File == "" {
		policy.Enforced = new(enforced.Status == metav1.ConditionTrue && current && (wouldBe.Status == metav1.ConditionTrue || w.Auth.Partial))
	}
	const unreported = "hostwarden has not reported on its current spec; see whether it is running"
	accepted := r.Given.Condition(index.Accepted)
	// Its Gateway may be one that could not be read, or the settings be others, so hostwarden's own word counts.
	unseen := w.Cluster != nil && w.Cluster.Guessed && policy.Enforced != nil || w.Auth.Partial && r.Problem != nil && r.Problem.Reason == index.ReasonTargetNotAttached
	switch {
	case unseen && accepted.Reason == index.ReasonPending:
		policy.Accepted, policy.Problem = true, unreported
	case unseen:
		policy.Accepted = accepted.Status == metav1.ConditionTrue
		if !policy.Accepted {
			policy.Problem = accepted.Message
		} else if enforced.Status != metav1.ConditionTrue {
			policy.Problem = enforced.Reason + ": " + enforced.Message
		}
	case r.Problem != nil:
		policy.Problem = r.Problem.Message
	case wouldBe.Status != metav1.ConditionTrue:
		policy.Problem = wouldBe.Reason + ": " + wouldBe.Message
	case policy.Enforced == nil || *policy.Enforced:
	case enforced.Reason == index.ReasonPending:
		policy.Problem = unreported
	case !current && enforced.Status == metav1.ConditionTrue:
		policy.Problem = "hostwarden has not caught up with a change of its target; see whether it is running"
	default:
		policy.Problem = enforced.Reason + ": " + enforced.Message
	}
	return policy
}

// DescribeGateway is describe for a Gateway of which only the name is known.
func (w *World) DescribeGateway(name types.NamespacedName) report.Object {
	return w.Describe(GatewayKind, &index.Meta{Namespace: name.Namespace, Name: name.Name})
}
