package offline

import (
	"cmp"
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/internal/store"
)

// secretSet implements webhook.Secrets, for a user who may read every Secret.
type secretSet struct {
	store.Table[index.Secret]
	Scope sources.Scope
	// Builds has the objects of the scope's kinds.
	Builds map[Identity]*sources.Object
}

func (s *secretSet) put(k Kind, data []byte) error {
	source, isBuild := sources.KindNamed(string(k))
	if !isBuild {
		return decodeInto(data, s.putSecret)
	}
	// The webhook only warns of a build that it cannot read, and so does check.
	if build, err := source.Decode(data); err == nil {
		s.Builds[Identity{k, build.Namespace, build.Name}] = build
	}
	return nil
}

func (s *secretSet) putSecret(secret *index.Secret) {
	secret.Type = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	s.Put(types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}, secret, sources.IndexKeys(secret))
}

func (s *secretSet) Covers(namespace string) bool { return s.Scope.HasNamespace(namespace) }

func (s *secretSet) Cached(namespace string, repository index.Repository) []*index.Secret {
	var found []*index.Secret
	for key := range repository.SecretKeys(namespace) {
		found = append(found, s.Find(key)...)
	}
	return found
}

func (s *secretSet) Current(_ context.Context, namespace string, repository index.Repository, _ bool) ([]*index.Secret, error) {
	return s.Cached(namespace, repository), nil
}

func (*secretSet) Unchanged(context.Context, *index.Secret) (bool, error) { return true, nil }

func (*secretSet) MayGet(context.Context, authenticationv1.UserInfo, *index.Secret) (bool, error) {
	return true, nil
}

// AddInvalidPatterns reports each pattern of a Secret that cannot be parsed.
func AddInvalidPatterns(out *report.Findings, obj report.Object, secret *index.Secret) {
	for _, invalid := range secret.Invalid {
		out.Add(report.Failure, "pattern", obj, invalid.String())
	}
}
