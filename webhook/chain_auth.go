package webhook

import (
	"context"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/auth"
)

// SchemeChecker asks the installed AuthConfig CRD about a policy's scheme.
type SchemeChecker interface {
	// CheckScheme returns what is wrong with it, if anything. An error means that it could not tell.
	CheckScheme(ctx context.Context, p *index.AuthPolicy) (problem string, err error)
}

// admitPolicy judges a policy among the other objects. An error means that it could not tell.
type admitPolicy = func(ctx context.Context, p, old *index.AuthPolicy) (auth.Admission, error)

// AuthChain returns the rules for AuthPolicies. Without a cluster, schemes is nil, and the one rule that
// needs it is left out.
func AuthChain(opts auth.Options, admit admitPolicy, schemes SchemeChecker) Reviewer {
	rules := []rule[index.AuthPolicy]{onSpecChange("auth-spec", authSpecRule{opts.Options}.check)}
	if schemes != nil {
		rules = append(rules, onSpecChange("auth-scheme", authSchemeRule{schemes}.check))
	}
	return chain[index.AuthPolicy]{rules: append(rules, onSpecChange("auth-hosts", authHostsRule{admit}.check))}
}

// onSpecChange lets a metadata-only update pass, so that a policy that has turned invalid can still
// be labelled, or lose a finalizer.
func onSpecChange(name string, check func(context.Context, *request[index.AuthPolicy]) Verdict) rule[index.AuthPolicy] {
	return rule[index.AuthPolicy]{name, func(ctx context.Context, req *request[index.AuthPolicy]) Verdict {
		if req.sameSpec() {
			return admit("the spec does not change")
		}
		return check(ctx, req)
	}}
}
