package secrets

import (
	"context"
	"errors"
	"fmt"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/sources"
)

func metadata(client *informers.Client) informers.Resource[index.Secret] {
	return informers.NewResource[index.Secret](client, index.SecretResource()).MetadataOnly()
}

// ofType selects the Secrets of a type, which may be sources.OtherType.
func ofType(namespace string, secretType corev1.SecretType) informers.Selection {
	selector := fields.OneTermEqualSelector("type", string(secretType))
	if secretType == sources.OtherType {
		var others []fields.Selector
		for _, known := range index.SecretTypes() {
			others = append(others, fields.OneTermNotEqualSelector("type", string(known)))
		}
		selector = fields.AndSelectors(others...)
	}
	return informers.Selection{Namespace: namespace, Fields: selector.String()}
}

// Each visits the Secrets in a namespace or with "" in all. It reads their metadata
// live, one type at a time, because only the selector can tell a Secret's type.
func Each(ctx context.Context, client *informers.Client, namespace string, visit func(*index.Secret)) error {
	for _, secretType := range sources.AllTypes() {
		if _, err := metadata(client).Each(ctx, ofType(namespace, secretType), func(s *index.Secret) {
			s.Type = secretType
			visit(s)
		}); err != nil {
			return err
		}
	}
	return nil
}

// listError keeps from the user the name of a Secret that the API server cannot decode.
func listError(ctx context.Context, namespace string, err error) error {
	if isUnreadable(err) {
		klog.FromContext(ctx).Error(err, "Cannot list Secrets", "namespace", namespace)
		err = errors.New("the API server failed, and hostwarden's log has the cause")
	}
	return fmt.Errorf("cannot list the namespace's Secrets: %w", err)
}

func isUnreadable(err error) bool {
	return apierrors.IsInternalError(err) || apierrors.IsStoreReadError(err)
}

// Unchanged implements webhook.Secrets. It lists by name, so that the job needs no verb but list
// and watch.
func (s *Store) Unchanged(ctx context.Context, secret *index.Secret) (bool, error) {
	unchanged := false
	if _, err := metadata(s.client).Each(ctx, informers.Named(secret.Namespace, secret.Name), func(live *index.Secret) {
		unchanged = live.ResourceVersion == secret.ResourceVersion
	}); err != nil {
		return false, fmt.Errorf("cannot confirm the best Secret: %w", err)
	}
	return unchanged, nil
}

// MayGet implements webhook.Secrets. It passes on the whole identity: a group can grant the access,
// and the scopes of an OpenShift token, which are an extra, can take it away.
func (s *Store) MayGet(ctx context.Context, user authenticationv1.UserInfo, secret *index.Secret) (bool, error) {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	resource := authorizationv1.SchemeGroupVersion.WithResource("subjectaccessreviews")
	reviews := informers.NewResource[authorizationv1.SubjectAccessReview](s.client, resource)
	review, err := reviews.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "get", Version: "v1", Resource: "secrets", Namespace: secret.Namespace, Name: secret.Name,
		},
	}}, informers.WriteOptions{})
	switch {
	case err == nil:
		return review.Status.Allowed, nil
	case !informers.IsMissingPermission(err):
		// Whatever refused the review may quote it, and with it a name that the user must not learn.
		klog.FromContext(ctx).Error(err, "Cannot review a user's access", "secret", secret.ID())
		err = errors.New("the SubjectAccessReview failed, and hostwarden's log has the cause")
	}
	return false, fmt.Errorf("cannot tell which Secrets the user may get: %w", err)
}
