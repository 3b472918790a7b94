package webhook

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/hostwarden/hostwarden/index"
)

// Secrets is what the build rules need to know about annotated Secrets. No error names a Secret
// other than the one that was asked about.
type Secrets interface {
	// Cached returns the Secrets that may have served a clone a moment ago, and none if it cannot tell.
	Cached(namespace string, clone index.Clone) []*index.Secret
	// Unchanged reports whether a cached Secret is still stored as it was seen.
	Unchanged(ctx context.Context, secret *index.Secret) (bool, error)
	// Live returns the Secrets that may serve a clone now.
	Live(ctx context.Context, namespace string, clone index.Clone) ([]*index.Secret, error)
	// MayGet reports whether a user is allowed to read a Secret.
	MayGet(ctx context.Context, user authenticationv1.UserInfo, secret *index.Secret) (bool, error)
}

// BuildChain returns the rules for one kind of build. They never refuse.
func BuildChain(kind index.BuildKind, secrets Secrets) Reviewer {
	return chain[index.Build]{
		rules:  []rule[index.Build]{{"source-secret", sourceSecretRule{kind, secrets}.check}},
		soften: "hostwarden chose no source secret: ",
	}
}
