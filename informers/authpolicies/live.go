package authpolicies

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hostwarden/hostwarden/index"
	"github.com/hostwarden/hostwarden/index/authgen"
	"github.com/hostwarden/hostwarden/informers"
)

// live is a view for one sync or review. It finds candidates in the caches, but reads an object by
// name from the API server, once. Whatever was concluded from it is void if err is set.
type live struct {
	cached
	ctx context.Context
	err error

	seenPolicies   seen[index.AuthPolicy]
	seenRoutes     seen[index.Route]
	seenGateways   seen[index.Gateway]
	seenNamespaces seen[index.Namespace]
	seenConfigs    seen[authgen.AuthConfig]
	seenSenders    seen[authgen.AuthorizationPolicy]
}

// seen holds nil for an object that does not exist.
type seen[T any] map[types.NamespacedName]*T

func (c *Caches) live(ctx context.Context) *live { return &live{cached: cached{c}, ctx: ctx} }

func (s *seen[T]) set(name types.NamespacedName, obj *T) {
	if *s == nil {
		*s = seen[T]{}
	}
	(*s)[name] = obj
}

func (s *seen[T]) get(l *live, api informers.Resource[T], namespace, name string) *T {
	key := types.NamespacedName{Namespace: namespace, Name: name}
	// A parentRef may hold any text, and one that names nothing must not fail the whole policy.
	if obj, known := (*s)[key]; known || l.err != nil || validation.IsDNS1123Subdomain(name) != nil {
		return obj
	}
	obj, err := api.Get(l.ctx, namespace, name)
	if err != nil && !isAbsent(err, name) {
		l.err = fmt.Errorf("reading %s %s: %w", api, key, err)
	}
	s.set(key, obj)
	return obj
}

// isAbsent tells an object that does not exist from an API that is not served, which is a 404 too.
func isAbsent(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

func (l *live) Policy(namespace, name string) *index.AuthPolicy {
	return l.seenPolicies.get(l, l.policies.api, namespace, name)
}

func (l *live) Route(namespace, name string) *index.Route {
	return l.seenRoutes.get(l, l.routes.api, namespace, name)
}

func (l *live) Gateway(namespace, name string) *index.Gateway {
	return l.seenGateways.get(l, l.gateways.api, namespace, name)
}

func (l *live) Namespace(name string) *index.Namespace {
	return l.seenNamespaces.get(l, l.namespaces.api, "", name)
}

func (l *live) AuthConfig(name types.NamespacedName) *authgen.AuthConfig {
	return l.seenConfigs.get(l, l.configs.api, name.Namespace, name.Name)
}

func (l *live) AuthorizationPolicy(name types.NamespacedName) *authgen.AuthorizationPolicy {
	return l.seenSenders.get(l, l.senders.api, name.Namespace, name.Name)
}

// AuthorizationPolicies puts what has been read or written in place of what is cached.
func (l *live) AuthorizationPolicies(key string) []*authgen.AuthorizationPolicy {
	var found []*authgen.AuthorizationPolicy
	for _, policy := range l.cached.AuthorizationPolicies(key) {
		if _, known := l.seenSenders[policy.NamespacedName()]; !known {
			found = append(found, policy)
		}
	}
	for _, policy := range l.seenSenders {
		if policy != nil && slices.Contains(authgen.AuthorizationPolicyKeys(policy), key) {
			found = append(found, policy)
		}
	}
	return found
}
