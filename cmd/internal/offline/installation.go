package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hostwarden/hostwarden/informers"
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
	deployments := informers.NewResource[appsv1.Deployment](c.Client, appsv1.SchemeGroupVersion.WithResource("deployments"))
	var found []Installation
	consider := func(d *appsv1.Deployment) {
		if args := serveArgs(d.Spec.Template.Spec.Containers); args != nil {
			found = append(found, Installation{d.Namespace, args, d.Status.ReadyReplicas})
		}
	}
	d, err := readNamed(ctx, deployments, namespace, InstalledName)
	if err == nil {
		consider(d)
	}
	if apierrors.IsNotFound(err) {
		err = nil
		if anywhere {
			_, err = deployments.Each(ctx, informers.Named("", InstalledName), consider)
		}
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
