package webhook

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/sources"
)

// Secrets is what the build rules need to know about annotated Secrets. No error names a Secret
// other than the one that was asked about.
type Secrets interface {
	// Covers reports whether the job acts in a namespace, whatever the webhook configuration sends.
	Covers(namespace string) bool
	// Cached returns the Secrets that may have matched a repository a moment ago, and none if it cannot tell.
	Cached(namespace string, repository index.Repository) []*index.Secret
	// Unchanged reports whether a cached Secret is still stored as it was seen.
	Unchanged(ctx context.Context, secret *index.Secret) (bool, error)
	// Current returns the Secrets that may match a repository now. Unless the cache is known to lag, they may come from it.
	Current(ctx context.Context, namespace string, repository index.Repository, lagging bool) ([]*index.Secret, error)
	// MayGet reports whether a user is allowed to read a Secret.
	MayGet(ctx context.Context, user authenticationv1.UserInfo, secret *index.Secret) (bool, error)
}

// buildChain leaves the objects to its rule to decode, since each kind has fields of its own.
type buildChain struct {
	chain[struct{}]
	rule sourceSecretRule
}

// BuildChain returns the rules for one kind of source. They never refuse.
func BuildChain(kind sources.Kind, secrets Secrets) Reviewer {
	r := sourceSecretRule{kind, secrets}
	rules := []rule[struct{}]{{"source-secret", r.check}}
	return buildChain{chain[struct{}]{rules: rules, soften: "hostwarden chose no source secret: "}, r}
}

// mayPassUnjudged reports whether a mutating review can be skipped for lack of room. It cannot if that
// would leave a Secret of our choosing on a new URL.
func mayPassUnjudged(reviewer Reviewer, req *admissionv1.AdmissionRequest) bool {
	c, ok := reviewer.(buildChain)
	if !ok {
		return true
	}
	build, plan, err := c.rule.plan(req)
	return err != nil || build.Secret == nil || plan.Leave != "" || plan.InPlace
}
