package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// Namespace is where hostwarden is installed.
const Namespace = "hostwarden"

// Options says how to run hostwarden.
type Options struct {
	// Replicas defaults to 1.
	Replicas int
	// Features is the list for --features, and defaults to every job.
	Features string
	// Values are chart values, written as for helm's --set.
	Values []string
	// ValuesFile is a file of chart values, which those above override.
	ValuesFile string
	// Args are added to the arguments that the chart renders.
	Args []string
	// Proxied gives each replica an APIProxy.
	Proxied bool
	// Binary and Chart replace the checkout's.
	Binary, Chart string
}

// Deployment is an installation of hostwarden: the chart's objects, and in place of a kubelet and a
// service proxy, processes and a Balancer.
type Deployment struct {
	Replicas []*Replica
	Service  *Balancer

	cluster *Cluster
	opts    Options
	objects []*unstructured.Unstructured

	mu sync.Mutex
	// paths are those that the webhook configurations named at pathsReadAt.
	paths       Paths
	pathsReadAt time.Time
}

// Deploy installs the rendered chart, and runs the binary with the rendered arguments under the
// ServiceAccount's token. It returns once the replicas are ready and the API server calls them.
func (c *Cluster) Deploy(ctx context.Context, opts Options) (*Deployment, error) {
	d, err := c.Prepare(opts)
	if err != nil {
		return nil, err
	}
	objects, err := opts.Render(ctx)
	if err == nil {
		err = d.Install(ctx, objects)
	}
	if err == nil {
		err = d.Start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, d.Remove(context.WithoutCancel(ctx)))
	}
	return d, nil
}

// Render returns the objects that Deploy installs.
func (o Options) Render(ctx context.Context) ([]*unstructured.Unstructured, error) {
	return render(ctx, o.Chart, o.ValuesFile, append((&Deployment{opts: o}).Values(), "createNamespace=true"))
}

// Prepare is the first step of Deploy, for a test that takes the others itself. Remove undoes it.
func (c *Cluster) Prepare(opts Options) (*Deployment, error) {
	service, err := NewBalancer()
	return &Deployment{cluster: c, opts: opts, Service: service}, err
}

// Values returns the chart values for the deployment's options.
func (d *Deployment) Values() []string {
	values := []string{"shutdownDelaySeconds=0"}
	if d.opts.Features != "" {
		values = append(values, "features={"+d.opts.Features+"}")
	}
	// The chart runs the source-secrets job only where it is told to. A release's chart does not know that value.
	saysWhere := slices.ContainsFunc(d.opts.Values, func(value string) bool { return strings.Contains(value, "sourceSecrets.namespaces") })
	if d.opts.Chart == "" && d.opts.ValuesFile == "" && !saysWhere {
		values = append(values, "sourceSecrets.allNamespaces=true")
	}
	return append(values, d.opts.Values...)
}

// endpointSlice leads the chart's Service to a port of the loopback address. That is written as a name,
// since the API server refuses it as an IPv4 endpoint.
const endpointSlice = `
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: hostwarden, namespace: %s, labels: {kubernetes.io/service-name: hostwarden}}
addressType: FQDN
endpoints: [{addresses: ["127.0.0.1"]}]
ports: [{name: webhook, port: %s}]
`

// Install applies the chart's objects, and adopts them.
func (d *Deployment) Install(ctx context.Context, objects []*unstructured.Unstructured) error {
	d.objects = slices.Concat(d.objects, objects)
	if err := d.cluster.Apply(ctx, objects...); err != nil {
		return err
	}
	return d.Adopt(ctx, objects)
}

// Adopt makes the Balancer the endpoint of an installed chart's Service, and sets up the replicas
// without starting them.
func (d *Deployment) Adopt(ctx context.Context, objects []*unstructured.Unstructured) error {
	_, port, _ := net.SplitHostPort(d.Service.Address())
	endpoints, err := Parse(fmt.Sprintf(endpointSlice, Namespace, port))
	if err != nil {
		return err
	}
	d.objects = slices.Concat(d.objects, endpoints)
	if err := d.cluster.Apply(ctx, endpoints...); err != nil {
		return err
	}
	for range max(d.opts.Replicas, 1) {
		if _, err := d.AddReplica(ctx, d.opts.Binary, objects); err != nil {
			return err
		}
	}
	return nil
}

// AddReplica sets up one more replica and its Pod, as the Deployment among the objects describes them.
// With no binary it runs the checkout's.
func (d *Deployment) AddReplica(ctx context.Context, binary string, objects []*unstructured.Unstructured) (*Replica, error) {
	pod, err := podOf(objects)
	if err != nil {
		return nil, err
	}
	token, err := d.cluster.Token(ctx, pod.Spec.ServiceAccountName)
	if err != nil {
		return nil, err
	}
	args := slices.Concat(pod.Spec.Containers[0].Args, d.opts.Args)
	if binary == "" {
		if binary, err = tools.Hostwarden(ctx, args...); err != nil {
			return nil, err
		}
	}
	r, err := d.newReplica(binary, args, token)
	if err != nil {
		return nil, err
	}
	d.Replicas = append(d.Replicas, r)
	r.pod, err = d.cluster.createPod(ctx, pod)
	if err == nil {
		d.objects = append(d.objects, r.pod)
	}
	return r, err
}

// Start starts all the replicas at once.
func (d *Deployment) Start(ctx context.Context) error {
	for _, r := range d.Replicas {
		if err := r.Launch(); err != nil {
			return err
		}
	}
	for _, r := range d.Replicas {
		if err := r.WaitReady(ctx); err != nil {
			return err
		}
	}
	return errors.Join(d.ReportReady(ctx, len(d.Replicas)), d.awaitTokens(ctx), d.cluster.WaitForAdmission(ctx))
}

// ReportReady writes the Deployment's status, as its controller would.
func (d *Deployment) ReportReady(ctx context.Context, replicas int) error {
	deployments := d.cluster.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).Namespace(Namespace)
	patch := fmt.Appendf(nil, `{"status": {"replicas": %d, "readyReplicas": %[1]d}}`, replicas)
	_, err := deployments.Patch(ctx, "hostwarden", types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	if apierrors.IsNotFound(err) {
		return nil // a test may run the replicas without one
	}
	return err
}

// Remove ends the replicas and deletes what helm would. It reports a data race in any log.
func (d *Deployment) Remove(ctx context.Context) (err error) {
	for _, r := range d.Replicas {
		if r.Process != nil {
			r.Stop()
		}
		if r.API != nil {
			r.API.close()
		}
	}
	if _, race, found := strings.Cut(d.Log(), "WARNING: DATA RACE"); found {
		err = fmt.Errorf("data race in a replica: %.4000s", race)
	}
	d.Service.Close()
	for _, obj := range slices.Backward(d.objects) {
		if obj.GetAnnotations()["helm.sh/resource-policy"] == "keep" {
			continue
		}
		if failed := ResourceOf(d.cluster.Dynamic, obj).Delete(ctx, obj.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(failed) {
			err = errors.Join(err, failed)
		}
	}
	d.objects = nil
	return errors.Join(err, d.cluster.WaitForAdmission(ctx))
}

// Log returns the logs of all the replicas.
func (d *Deployment) Log() string {
	var all strings.Builder
	for _, r := range d.Replicas {
		if r.Process != nil {
			all.WriteString(r.Log())
		}
	}
	return all.String()
}

// Sum adds up a metric over the replicas.
func (d *Deployment) Sum(name string, labels ...string) float64 {
	var sum float64
	for _, r := range d.Replicas {
		sum += r.Metrics().Sum(name, labels...)
	}
	return sum
}

// ProbeReadiness stands in for the kubelet until ctx ends: a replica gets new connections only while it is ready.
func (d *Deployment) ProbeReadiness(ctx context.Context) {
	var probes sync.WaitGroup
	for _, r := range d.Replicas {
		probes.Go(func() {
			wait.UntilWithContext(ctx, func(context.Context) {
				_, err := r.Get("/readyz")
				r.SetEndpoint(err == nil)
			}, 500*time.Millisecond)
		})
	}
	probes.Wait()
}

// Only sends all reviews to one replica from now on.
func (d *Deployment) Only(chosen *Replica) {
	for _, r := range d.Replicas {
		r.SetEndpoint(r == chosen)
	}
	d.Service.Drain()
}
