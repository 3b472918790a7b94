package cluster

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The webhook's main paths, as the chart renders them.
const (
	ValidatePath = "/v1/validate"
	MutatePath   = "/v1/mutate"
)

// PathTokenMark is the label of a Pod that answers a path with a token.
const PathTokenMark = "hostwarden.io/path-token"

// Paths maps each plain path to the one that hostwarden's webhook configurations name for it.
type Paths map[string]string

// Paths returns an error while a configuration has several paths, or hostwarden still owns their field.
func (c *Cluster) Paths(ctx context.Context) (Paths, error) {
	paths := Paths{}
	for _, kind := range []string{"validating", "mutating"} {
		resource := c.Dynamic.Resource(admissionregistrationv1.SchemeGroupVersion.WithResource(kind + "webhookconfigurations"))
		obj, err := resource.Get(ctx, "hostwarden", metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		config, err := Convert[admissionregistrationv1.ValidatingWebhookConfiguration](obj)
		if err != nil {
			return nil, err
		}
		for _, entry := range config.ManagedFields {
			if strings.HasPrefix(entry.Manager, "hostwarden") && strings.Contains(entry.FieldsV1.String(), `"f:path"`) {
				return nil, fmt.Errorf("%s owns the %s paths", entry.Manager, kind)
			}
		}
		for _, hook := range config.Webhooks {
			named := *hook.ClientConfig.Service.Path
			plain := strings.Join(strings.Split(named, "/")[:3], "/")
			if paths[plain] != "" && paths[plain] != named {
				return nil, fmt.Errorf("the %s webhooks have both %s and %s", kind, paths[plain], named)
			}
			paths[plain] = named
		}
	}
	return paths, nil
}

// WantTokens returns an error unless every path has a token, or with false none has.
func (p Paths) WantTokens(want bool) error {
	for plain, named := range p {
		if hasToken := path.Dir(named) == plain; hasToken != want {
			return fmt.Errorf("a webhook has the path %s", named)
		}
	}
	return nil
}

// awaitTokens waits until replicas that keep a token have written their first.
func (d *Deployment) awaitTokens(ctx context.Context) error {
	for _, r := range d.Replicas {
		if r.pod.GetLabels()[PathTokenMark] == "" {
			return nil
		}
	}
	return d.Replicas[0].WaitFor(ctx, func() error {
		paths, err := d.cluster.Paths(ctx)
		return errors.Join(err, paths.WantTokens(true))
	})
}

// recentPaths reads the paths again well before a replica stops accepting those that it has.
func (d *Deployment) recentPaths() Paths {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.pathsReadAt) > 20*time.Second {
		if paths, err := d.cluster.Paths(context.Background()); err == nil {
			d.paths, d.pathsReadAt = paths, time.Now()
		}
	}
	return d.paths
}

// WithToken gives a plain path, which may have a query, the deployment's token, if it has one.
func (r *Replica) WithToken(target string) string {
	plain, _, _ := strings.Cut(target, "?")
	if named := r.deployment.recentPaths()[plain]; named != "" {
		return named + strings.TrimPrefix(target, plain)
	}
	return target
}
