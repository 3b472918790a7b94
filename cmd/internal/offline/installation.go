package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hostwarden/hostwarden/informers"
)

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	leases      = coordinationv1.SchemeGroupVersion.WithResource("leases")
)

// InstalledName is the chart's name for the Deployment.
const InstalledName = "hostwarden"

// ErrNoInstallation says that the cluster has no Deployment of hostwarden.
var ErrNoInstallation = errors.New("the cluster has no Deployment hostwarden")

// Installation is hostwarden as a cluster runs it.
type Installation struct {
	Namespace string
	// Args are those of its serve command.
	Args          []string
	ReadyReplicas int32
}

func (i Installation) String() string { return "Deployment " + i.Namespace + "/" + InstalledName }

// Installation finds hostwarden in a namespace, or failing that and with anywhere set, in any.
func (c *Cluster) Installation(ctx context.Context, namespace string, anywhere bool) (Installation, error) {
	resource := informers.NewResource[appsv1.Deployment](c.Client, deployments)
	var found []Installation
	consider := func(d *appsv1.Deployment) {
		if args := serveArgs(d.Spec.Template.Spec.Containers); args != nil {
			found = append(found, Installation{d.Namespace, args, d.Status.ReadyReplicas})
		}
	}
	d, err := resource.Get(ctx, namespace, InstalledName)
	if err == nil {
		consider(d)
	} else if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) { // the user may be allowed to list, and not to get
		_, err = resource.Each(ctx, informers.Named(namespace, InstalledName), consider)
	}
	if err == nil && found == nil && anywhere {
		_, err = resource.Each(ctx, informers.Named("", InstalledName), consider)
	}
	switch {
	case err != nil:
		return Installation{}, err
	case len(found) == 0:
		return Installation{}, ErrNoInstallation
	case len(found) > 1:
		// Any team can make a Deployment of that name, so none is preferred.
		return Installation{}, fmt.Errorf("there are both %s and %s; choose with --server-namespace", found[0], found[1])
	}
	return found[0], nil
}

func serveArgs(containers []corev1.Container) []string {
	for _, container := range containers {
		words := slices.Concat(container.Command, container.Args)
		if i := slices.Index(words, "serve"); i >= 0 {
			return words[i+1:]
		}
	}
	return nil
}

// loadHealth finds what keeps the installation from its work, as far as the user may look.
func (l *loader) loadHealth(ctx context.Context) {
	client, namespace := l.Cluster.Client, l.Cluster.Installed.Namespace
	if l.Asked() != "" && l.Asked() != namespace {
		return
	}
	// A configuration may be written by hand, so this goes by the path.
	const path = "/v1/validate"
	callsUs := func(w admissionregistrationv1.ValidatingWebhook) bool {
		if service := w.ClientConfig.Service; service != nil {
			return service.Namespace == namespace && service.Path != nil && strings.HasPrefix(*service.Path, path)
		}
		return w.ClientConfig.URL != nil && strings.Contains(*w.ClientConfig.URL, path)
	}
	type configuration = admissionregistrationv1.ValidatingWebhookConfiguration
	configurations := admissionregistrationv1.SchemeGroupVersion.WithResource("validatingwebhookconfigurations")
	l.read(ctx, configurations, "", false, func() error {
		found := false
		_, err := informers.NewResource[configuration](client, configurations).Each(ctx, informers.Selection{}, func(c *configuration) {
			found = found || slices.ContainsFunc(c.Webhooks, callsUs)
		})
		l.NoWebhook = err == nil && !found
		return err
	})
	l.read(ctx, leases, "", false, func() error {
		lease, err := informers.NewResource[coordinationv1.Lease](client, leases).Lookup(ctx, namespace, informers.LeaderLease)
		l.NoLeader = err == nil && (lease == nil || !isHeld(lease.Spec))
		return err
	})
}

func isHeld(lease coordinationv1.LeaseSpec) bool {
	const skew = time.Minute // this clock is not the replica's
	return lease.HolderIdentity != nil && *lease.HolderIdentity != "" && lease.RenewTime != nil && time.Since(lease.RenewTime.Time) <= skew
}
