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
	// Builds has the objects of the scope's kinds.
	Builds map[Identity]*sources.Object
}

func (s *secretSet) apis() map[Kind]api {
	apis := map[Kind]api{SecretKind: {resource: index.SecretResource()}}
	for _, k := range s.Scope.Kinds {
		apis[Kind(k.Name)] = api{resource: k.Resource}
	}
	return apis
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

// LoadSecrets reads the metadata of the Secrets in a namespace or with "" in all.
func (l *Loader) LoadSecrets(ctx context.Context, namespace string) bool {
	return l.readIn(namespace, index.SecretResource(), func() error {
		return secrets.Each(ctx, l.Client, namespace, func(s *index.Secret) {
			if s.Type != sources.OtherType {
				l.Count(string(SecretKind), index.SecretResource())
			}
			l.World.Secrets.putSecret(s)
		})
	})
}

// LoadBuilds reads the objects of the scope's kinds that the cluster has and the user may list.
func (l *Loader) LoadBuilds(ctx context.Context, namespace string) {
	l.ifInstalled(func() {
		for _, k := range l.World.Secrets.Scope.Kinds {
			l.IfAllowed(func() bool { return l.Load(ctx, Kind(k.Name), namespace) })
		}
	})
}

// AddInvalidPatterns reports each pattern of a Secret that cannot be parsed.
func AddInvalidPatterns(out *report.Findings, obj report.Object, secret *index.Secret) {
	for _, invalid := range secret.Invalid {
		out.Add(report.Failure, "pattern", obj, invalid.String())
	}
}
