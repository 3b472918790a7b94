package authpolicies

import (
	"context"
	"errors"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/informers"
	"github.com/hostwarden/hostwarden/internal/auth"
	"github.com/hostwarden/hostwarden/internal/auth/generated"
	"github.com/hostwarden/hostwarden/internal/auth/plan"
)

// everyGateway is the key under which the EnvoyFilters are removed once the flag is off.
var everyGateway = types.NamespacedName{Name: "*"}

// syncFilter writes a Gateway's EnvoyFilter. The caches are enough for that, since a key that is missing
// or out of date denies.
func (c *controller) syncFilter(ctx context.Context, gateway types.NamespacedName) error {
	if err := c.caches.err(); err != nil {
		return err
	}
	if !c.options.GatewayFilter {
		return c.removeFilters(ctx)
	}
	filters, name := c.caches.filters, types.NamespacedName{Namespace: gateway.Namespace, Name: generated.FilterName(gateway.Name)}
	s := c.caches.snapshot(ctx)
	if c.caches.gateways.Get(gateway.Namespace, gateway.Name) == nil {
		s.live(func() { s.Gateways.Get(gateway.Namespace, gateway.Name) })
	}
	want, stored := plan.Filter(auth.NewResolver(s.Objects, c.options), gateway), filters.Get(name.Namespace, name.Name)
	var err error
	switch {
	case s.err != nil:
		return s.err
	case stored != nil && !stored.Ours():
		if want != nil {
			klog.FromContext(ctx).Error(nil, "An EnvoyFilter that is not ours has the name that we need", "object", name)
		}
		return nil
	case want == nil && (stored == nil || stored.DeletionTimestamp != nil):
		return nil
	case want == nil:
		err = filters.remove(ctx, stored)
	default:
		if stored != nil {
			if want = want.Update(stored); want == nil {
				return nil
			}
		}
		_, err = filters.put(ctx, want, false)
	}
	if outdated(err) || apierrors.IsNotFound(err) {
		err = errors.Join(err, filters.refresh(ctx, name))
	}
	if err != nil {
		return fmt.Errorf("writing EnvoyFilter %s: %w", name, err)
	}
	klog.FromContext(ctx).V(2).Info("Wrote generated object", "resource", filters.client, "object", name, "deleted", want == nil)
	return nil
}

// removeFilters deletes ours, and then lets the policies drop the note that there may be some.
func (c *controller) removeFilters(ctx context.Context) error {
	// With no such note the permission is not called for. But a filter may have outlived its Gateway's last
	// policy, and would exempt the routes of a later one.
	if len(c.caches.authorizations.Find(generated.FilteredKey)) == 0 {
		if allowed, err := c.mayListFilters(ctx); !allowed {
			return err
		}
	}
	var left []*generated.EnvoyFilter
	err := c.listFilters(ctx, func(filter *generated.EnvoyFilter) { left = append(left, filter) })
	if apierrors.IsNotFound(err) {
		err = nil // with the API, they have all gone
	}
	for _, filter := range left {
		if filter.Notes.Gateway != "" {
			err = errors.Join(err, c.filterClient.Delete(ctx, filter))
			klog.FromContext(ctx).V(2).Info("Deleting generated object", "resource", c.filterClient, "object", filter.NamespacedName())
		}
	}
	if err != nil {
		return fmt.Errorf("removing the EnvoyFilters of --auth-gateway-filter, which is off: %w", err)
	}
	c.filtersGone.Store(true)
	for _, policy := range c.caches.authorizations.Find(generated.FilteredKey) {
		c.enqueue(policy.Owner, routine)
	}
	return nil
}

// mayListFilters asks, since a refused list would count as a missing permission.
func mayListFilters(ctx context.Context, client *informers.Client) (bool, error) {
	filters := generated.EnvoyFilterResource()
	reviews := informers.NewResource[authorizationv1.SelfSubjectAccessReview](client, authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews"))
	review, err := reviews.Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Group: filters.Group, Resource: filters.Resource},
	}}, informers.WriteOptions{})
	if err != nil {
		return false, fmt.Errorf("asking for the right to list EnvoyFilters: %w", err)
	}
	return review.Status.Allowed, nil
}
