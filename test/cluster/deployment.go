package cluster

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/tools"
)

// Namespace is where hostwarden is installed.
const Namespace = "hostwarden"

// Options says how to run hostwarden.
type Options struct {
	// Replicas defaults to 1.
	Replicas int
	// Features is the list for --features, and defaults to every job.
	Features string
	// Args are added to those of `hostwarden serve`.
	Args []string
	// Proxied gives each replica an APIProxy.
	Proxied bool
}

// Deployment is an installation of hostwarden: its objects, its replicas and their Service.
type Deployment struct {
	Replicas []*Replica
	Service  *Balancer

	cluster *Cluster
	binary  string
	objects []*unstructured.Unstructured
}

// Deploy installs hostwarden, and returns once its replicas are ready and the API server calls them.
func (c *Cluster) Deploy(ctx context.Context, opts Options) (_ *Deployment, err error) {
	d := &Deployment{cluster: c}
	if d.binary, err = tools.Hostwarden(ctx); err != nil {
		return nil, err
	}
	if d.Service, err = NewBalancer(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.Remove(context.WithoutCancel(ctx)))
		}
	}()
	if err := c.ApplyYAML(ctx, "apiVersion: v1\nkind: Namespace\nmetadata: {name: hostwarden}"); err != nil {
		return nil, err
	}
	if opts.Features == "" {
		opts.Features = "fqdn,auth,source-secrets"
	}
	args := append([]string{"serve", "--tls-cert-file=" + c.CertFile, "--tls-key-file=" + c.KeyFile, "--shutdown-delay=0s", "--features=" + opts.Features}, opts.Args...)
	for range max(opts.Replicas, 1) {
		r, err := d.newReplica(args, c.Config.BearerToken, opts.Proxied)
		if err == nil {
			err = r.Launch()
		}
		if err != nil {
			return nil, err
		}
		d.Replicas = append(d.Replicas, r)
	}
	for _, r := range d.Replicas {
		if err := r.WaitReady(ctx); err != nil {
			return nil, err
		}
	}
	hook := func(feature, path, policy, operations, group, resource string) string {
		if !strings.Contains(opts.Features, feature) {
			return ""
		}
		return fmt.Sprintf("\n- {name: %s.hostwarden.io, admissionReviewVersions: [v1], sideEffects: NoneOnDryRun, failurePolicy: %s, clientConfig: {url: 'https://%s/v1/%s', caBundle: %s}, rules: [{operations: [%s], apiGroups: [%s], apiVersions: ['*'], resources: [%s]}]}",
			resource, policy, d.Service.Address(), path, base64.StdEncoding.EncodeToString(c.CA), operations, group, resource)
	}
	head := "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: hostwarden}\nkind: "
	d.objects, err = Parse(head + "ValidatingWebhookConfiguration\nwebhooks:" +
		hook("fqdn", "validate", "Fail", "CREATE, UPDATE", "projectcontour.io", "httpproxies") +
		hook("auth", "validate", "Fail", "CREATE, UPDATE", "hostwarden.io", "authpolicies") +
		"\n---\n" + head + "MutatingWebhookConfiguration\nwebhooks:" +
		hook("source-secrets", "mutate", "Ignore", "CREATE", "build.openshift.io", "buildconfigs") +
		hook("source-secrets", "mutate", "Ignore", "CREATE", "shipwright.io", "builds"))
	if err != nil {
		return nil, err
	}
	err = c.Apply(ctx, d.objects...)
	time.Sleep(500 * time.Millisecond)
	return d, err
}

// Remove ends the replicas and deletes the installed objects. It reports a data race in any log.
func (d *Deployment) Remove(ctx context.Context) (err error) {
	for _, obj := range d.objects {
		err = errors.Join(err, ResourceOf(d.cluster.Dynamic, obj).Delete(ctx, obj.GetName(), metav1.DeleteOptions{}))
	}
	d.objects = nil
	for _, r := range d.Replicas {
		r.Stop()
		if r.API != nil {
			r.API.close()
		}
		if _, race, found := strings.Cut(r.Log(), "WARNING: DATA RACE"); found {
			err = errors.Join(err, fmt.Errorf("data race in a replica: %.4000s", race))
		}
	}
	d.Service.Close()
	time.Sleep(200 * time.Millisecond)
	return err
}

// Log returns the logs of all the replicas.
func (d *Deployment) Log() string {
	var all strings.Builder
	for _, r := range d.Replicas {
		all.WriteString(r.Log())
	}
	return all.String()
}
