package authpolicies

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/index/authgen"
	"github.com/hostwarden/hostwarden/informers"
)

// outdated reports whether a write lost to someone else's, so that reading again will do.
func outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// write carries a plan out, and lets the view show the results. It goes on after a failure: if the
// AuthConfig cannot be written, a 404 is better than an open route.
func (l *live) write(plan *authgen.Plan) error {
	var errs []error
	if config := plan.PutConfig; config != nil {
		err := l.putConfig(config)
		if outdated(err) {
			return err
		}
		errs = append(errs, err)
	}
	for _, policy := range plan.PutPolicies {
		errs = append(errs, put(l.ctx, l.senders.api, &l.seenSenders, policy, &policy.Header))
	}
	for _, policy := range plan.DeletePolicies {
		errs = append(errs, remove(l.ctx, l.senders.api, l.seenSenders, policy, policy.NamespacedName()))
	}
	if config := plan.DeleteConfig; config != nil {
		errs = append(errs, remove(l.ctx, l.configs.api, l.seenConfigs, config, config.NamespacedName()))
	}
	return errors.Join(errs...)
}

func (l *live) putConfig(config *authgen.AuthConfig) error {
	if !config.Sealed() {
		answer, err := send(l.ctx, l.configs.api, config, &config.Header, true)
		if err != nil {
			return err
		}
		config.Seal(answer)
	}
	return put(l.ctx, l.configs.api, &l.seenConfigs, config, &config.Header)
}

func put[T any](ctx context.Context, api informers.Resource[T], known *seen[T], obj *T, h *authgen.Header) error {
	stored, err := send(ctx, api, obj, h, false)
	if err == nil {
		known.set(h.NamespacedName(), stored)
		klog.FromContext(ctx).V(2).Info("Wrote generated object", "resource", api, "object", h.NamespacedName(), "new", h.ResourceVersion == "")
	}
	return err
}

func send[T any](ctx context.Context, api informers.Resource[T], obj *T, h *authgen.Header, dryRun bool) (*T, error) {
	write := api.Update
	if h.ResourceVersion == "" {
		write = api.Create
	}
	stored, err := write(ctx, obj, informers.WriteOptions{DryRun: dryRun, Strict: true})
	if err == nil {
		return stored, nil
	}
	if problem := schemeProblem(err); problem != "" && h.Kind == "AuthConfig" {
		err = errors.New(problem) // the API server's own words may quote a secret
	}
	return nil, fmt.Errorf("writing %s %s: %w", h.Kind, h.NamespacedName(), err)
}

// remove forgets the object instead of noting it as gone, since a finalizer may keep it.
func remove[T any](ctx context.Context, api informers.Resource[T], known seen[T], obj *T, name types.NamespacedName) error {
	if err := api.Delete(ctx, obj); err != nil && !isAbsent(err, name.Name) {
		return fmt.Errorf("deleting %s %s: %w", api, name, err)
	}
	delete(known, name)
	klog.FromContext(ctx).V(2).Info("Deleted generated object", "resource", api, "object", name)
	return nil
}
