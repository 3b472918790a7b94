package offline

import (
	"cmp"
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hostwarden/hostwarden/cmd/internal/report"
	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers/secrets"
	"github.com/hostwarden/hostwarden/internal/sources"
	"github.com/hostwarden/hostwarden/internal/store"
)

// SecretKind is read only for its metadata and type.
const SecretKind Kind = "Secret"

// secretSet implements webhook.Secrets, for a user who may read every Secret.
type secretSet struct {
	store.Table[index.Secret]
	Scope sources.Scope
	// Chosen has the builds whose Secret hostwarden chose.
	Chosen []*sources.Object
}

func (s *secretSet) apis() map[Kind]api {
	apis := map[Kind]api{SecretKind: {resource: index.SecretResource()}}
	for _, k := range s.Scope.Kinds {
		apis[Kind(k.Name)] = api{resource: k.Resource}
	}
	return apis
}

func (s *secretSet) put(k Kind, data []byte) error {
	source, isBuild := sources.KindNamed(index.BuildKind(k))
	if !isBuild {
		return decodeInto(data, s.putSecret)
	}
	// The webhook only warns of a build that it cannot read, and so does check.
	if build, err := source.Decode(data); err == nil && build.Chosen() != "" {
		s.Chosen = append(s.Chosen, build)
	}
	return nil
}

func (s *secretSet) putSecret(secret *index.Secret) {
	secret.Type = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	s.Put(types.NamespacedName{Namespace: secret.Namespace, Name: secret.Name}, secret, sources.IndexKeys(secret))
}

func (s *secretSet) Covers(namespace string) bool { return s.Scope.HasNamespace(namespace) }

// Cached also returns the Secrets whose type does not suit, so that the rule can say so.
func (s *secretSet) Cached(namespace string, clone index.Clone) []*index.Secret {
	var found []*index.Secret
	for key := range clone.Repository.SecretKeys(namespace) {
		found = append(found, s.Find(key)...)
	}
	return found
}

func (s *secretSet) Live(_ context.Context, namespace string, clone index.Clone) ([]*index.Secret, error) {
	return s.Cached(namespace, clone), nil
}

func (*secretSet) Unchanged(context.Context, *index.Secret) (bool, error) { return true, nil }

func (*secretSet) MayGet(context.Context, authenticationv1.UserInfo, *index.Secret) (bool, error) {
	return true, nil
}

// LoadSecrets reads the metadata of the Secrets of some types, in a namespace or with "" in all.
func (l *Loader) LoadSecrets(ctx context.Context, namespace string, secretTypes ...corev1.SecretType) bool {
	return l.readIn(namespace, index.SecretResource(), func() error {
		return secrets.Each(ctx, l.Client, namespace, secretTypes, func(s *index.Secret) {
			if s.Type != sources.OtherType {
				l.Count(string(SecretKind), index.SecretResource())
			}
			l.World.Secrets.putSecret(s)
		})
	})
}

// AddInvalidPatterns reports each pattern of a Secret that cannot be parsed.
func AddInvalidPatterns(out *report.Findings, obj report.Object, secret *index.Secret) {
	for _, invalid := range secret.Invalid {
		out.Add(report.Failure, "pattern", obj, invalid.String())
	}
}
