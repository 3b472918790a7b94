package pathtoken

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/hostwarden/hostwarden/informers"
)

const (
	// podSelector is that of the chart's Service, and podMark the chart's label for a Pod that answers paths with a token.
	podSelector = "app.kubernetes.io/name=hostwarden"
	podMark     = "hostwarden.io/path-token"
	// fieldManager is not that of the caBundle, so that we can give up the one field and keep the other.
	fieldManager = "hostwarden-paths"
)

// Keeper keeps a fresh token in the paths of our two webhook configurations, while every replica can answer those.
// All the replicas have one, and conditional writes pick the winner.
type Keeper struct {
	// Pods only says when something has changed. The caller runs it.
	Pods *informers.Informer[metav1.PartialObjectMetadata]

	opts    Options
	configs []informers.Resource[config]
	pods    informers.Selection
	// wroteAt has, by resource, when this replica last wrote a token. It belongs to Sync.
	wroteAt map[string]time.Time
	// outageEnded is nil until the replica has been ready.
	outageEnded atomic.Pointer[time.Time]
}

// NewKeeper returns a Keeper that does nothing until Sync.
func NewKeeper(client *informers.Client, opts Options) *Keeper {
	k := &Keeper{
		opts: opts, configs: configResources(client), wroteAt: map[string]time.Time{},
		// An evicted Pod can stay for weeks, and never answers again.
		pods: informers.Selection{Namespace: opts.Namespace, Labels: podSelector, Fields: "status.phase!=Failed,status.phase!=Succeeded"},
	}
	pods := informers.NewResource[metav1.PartialObjectMetadata](client, corev1.SchemeGroupVersion.WithResource("pods"))
	k.Pods = informers.NewInformer(pods.MetadataOnly(), k.pods, nil)
	return k
}

// OutageEnded says that this replica has started, or answers again. Each write that could not reach it has shown its
// user the token, so a Sync soon replaces that.
func (k *Keeper) OutageEnded() { k.outageEnded.Store(new(time.Now())) }

// Sync does whatever is due, and returns when to call it again. It must also be called when one of our Pods or
// webhook configurations changes, and never twice at once.
func (k *Keeper) Sync(ctx context.Context) (again time.Duration, failures error) {
	again = k.opts.Period
	for _, resource := range k.configs {
		switch wait, err := k.sync(ctx, resource); {
		case apierrors.IsConflict(err):
			again = 0 // another replica was first
		case err != nil:
			failures = errors.Join(failures, fmt.Errorf("keeping the paths in %s: %w", resource, err))
		default:
			again = min(again, wait)
		}
	}
	return again, failures
}

func (k *Keeper) sync(ctx context.Context, resource informers.Resource[config]) (again time.Duration, err error) {
	c, err := resource.Lookup(ctx, "", k.opts.ConfigName)
	if c == nil {
		return k.opts.Period, err
	}
	// The Pods are read second, so a rollback that has changed the configuration since makes our write conflict.
	answered, err := k.tokensAreAnswered(ctx)
	if err != nil {
		return 0, err
	}
	renewAt, kept := k.opts.renewAt(c)
	if ended := k.outageEnded.Load(); ended != nil {
		renewAt = k.opts.afterOutage(renewAt, *ended)
	}
	// A tool that keeps resetting the paths gets no more than one write from us in each grace.
	wait := max(time.Until(renewAt), time.Until(k.wroteAt[resource.String()].Add(k.opts.grace())))
	switch {
	case !answered && k.opts.hasToken(c):
		return k.opts.Period, k.write(ctx, resource, c, "")
	case !answered || !kept:
		return k.opts.Period, disown(ctx, resource, c)
	case wait > 0:
		return wait, disown(ctx, resource, c)
	default:
		return k.opts.Period, k.write(ctx, resource, c, strings.ToLower(rand.Text())) // a path's segment must be a DNS name
	}
}

// tokensAreAnswered is false if a Pod lacks the mark, or if we may not look. It is also false once the last Pod is on
// its way out, since nobody could take the token back for what comes next.
func (k *Keeper) tokensAreAnswered(ctx context.Context) (bool, error) {
	allMarked, oneStays := true, false
	_, err := k.Pods.API().Each(ctx, k.pods, func(pod *metav1.PartialObjectMetadata) {
		allMarked = allMarked && pod.Labels[podMark] == "true"
		oneStays = oneStays || pod.DeletionTimestamp == nil
	})
	if informers.IsMissingPermission(err) {
		return false, nil
	}
	return allMarked && oneStays, err
}

func (k *Keeper) write(ctx context.Context, resource informers.Resource[config], c *config, token string) error {
	patch, err := json.Marshal(k.opts.patchFor(c, token, time.Now()))
	if err != nil {
		return err
	}
	c, err = resource.ManagedBy(fieldManager).Patch(ctx, "", c.Name, types.StrategicMergePatchType, patch)
	if err != nil {
		return err
	}
	if token == "" {
		klog.FromContext(ctx).Info("Took the token out of the paths, since a Pod may not answer it", "resource", resource)
	} else {
		k.wroteAt[resource.String()] = time.Now()
		klog.FromContext(ctx).V(2).Info("Wrote a new token into the paths", "resource", resource)
	}
	return disown(ctx, resource, c)
}

// disown leaves the paths with no owner, so that a server-side apply of the chart can reset them without a conflict.
// No single write can both change a field and leave it unowned.
func disown(ctx context.Context, resource informers.Resource[config], c *config) error {
	others := slices.DeleteFunc(slices.Clone(c.ManagedFields), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == fieldManager })
	if len(others) == len(c.ManagedFields) {
		return nil
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: c.ResourceVersion, ManagedFields: others},
	})
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, "", c.Name, types.MergePatchType, patch)
	return err
}
