// Package stack owns the real programs that serve a request: istiod or Contour, an Envoy for each Gateway, Authorino and
// small backends, beside the local control plane. It plays the kubelet and the service proxy, and models nothing else.
package stack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// podAddress is a second address of lo, from a range for documentation. An EndpointSlice may not name 127.0.0.1.
const podAddress = "192.0.2.1"

// Stack is a control plane with istiod and Authorino. Envoys start when Settle finds their Gateways.
type Stack struct {
	*cluster.Cluster
	// Hostwarden is nil while none is installed.
	Hostwarden *cluster.Deployment
	// AuthorinoArgs are added at the next RestartAuthorino.
	AuthorinoArgs []string

	istiod, authorino, contour *cluster.Process
	// These are addresses: istiod's two, and Authorino's metrics.
	xds, debug, authorinoMetrics string

	mu sync.Mutex
	// provided has the IDs of what Provide has made, which stays for good.
	provided map[string]bool
	backends []net.Listener
	// applied is what Clear deletes.
	applied []*unstructured.Unstructured
	// envoys has the running proxies, by their Gateway's namespace/name.
	envoys map[string]*envoy
	// ports leads from a listener's port to the one that Envoy binds, where a Service makes them differ.
	ports map[int]int
}

func crds() []cluster.CRD {
	all := []cluster.CRD{
		cluster.Gateways, cluster.HTTPRoutes, cluster.GRPCRoutes, cluster.TLSRoutes, cluster.ListenerSets, cluster.AuthConfigs,
		cluster.AuthorizationPolicies, cluster.EnvoyFilters, cluster.HTTPProxies, "requestauthentications.security.istio.io",
	}
	for group, plurals := range map[string][]string{
		"gateway.networking.k8s.io": {"gatewayclasses", "referencegrants"},
		"networking.istio.io":       {"serviceentries", "virtualservices", "gateways"},
		"projectcontour.io":         {"tlscertificatedelegations", "extensionservices", "contourconfigurations"},
	} {
		for _, plural := range plurals {
			all = append(all, cluster.CRD(plural+"."+group))
		}
	}
	return all
}

func downloadPrograms(ctx context.Context) error {
	// The two that a user may have to supply come first, and the long builds after them.
	_, authorinoErr := tools.Authorino()
	_, envoyErr := tools.Envoy(ctx)
	if err := errors.Join(authorinoErr, envoyErr); err != nil {
		return err
	}
	_, err := tools.Istiod(ctx)
	return errors.Join(err, cluster.Download(ctx, crds()...))
}

// Start starts all but hostwarden. Call it only within Isolated.
func Start(ctx context.Context) (_ *Stack, err error) {
	s := &Stack{provided: map[string]bool{}, envoys: map[string]*envoy{}, ports: map[int]int{}}
	if s.Cluster, err = cluster.Start(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	if err := s.InstallCRDs(ctx, crds()...); err != nil {
		return nil, err
	}
	if err := s.startIstiod(ctx); err != nil {
		return nil, err
	}
	if err := s.provideService(ctx, "authorino", "authorino-authorino-authorization", "grpc", authorinoPort, authorinoPort); err != nil {
		return nil, err
	}
	return s, s.RestartAuthorino(ctx)
}

// Stop ends every program, and removes their files.
func (s *Stack) Stop() {
	s.StopProxies()
	kill(s.istiod, s.authorino)
	if s.Hostwarden != nil {
		for _, replica := range s.Hostwarden.Replicas {
			kill(replica.Process)
		}
	}
	for _, backend := range s.backends {
		_ = backend.Close()
	}
	s.Cluster.Stop()
}

func kill(processes ...*cluster.Process) {
	for _, p := range processes {
		if p != nil {
			p.Kill()
		}
	}
}

// Install replaces the hostwarden that runs, if any.
func (s *Stack) Install(ctx context.Context, opts cluster.Options) (err error) {
	if err = s.Uninstall(ctx); err == nil {
		s.Hostwarden, err = s.Deploy(ctx, opts)
	}
	return err
}

// Uninstall removes hostwarden, and leaves its CRDs and what it has generated.
func (s *Stack) Uninstall(ctx context.Context) error {
	deployment := s.Hostwarden
	if s.Hostwarden = nil; deployment == nil {
		return nil
	}
	return deployment.Remove(ctx)
}

const authorinoPort = 50051

// RestartAuthorino starts a new Authorino, since an old one remembers every host that an AuthConfig's name has had.
func (s *Stack) RestartAuthorino(ctx context.Context) error {
	kill(s.authorino)
	program, err := tools.Authorino()
	if err != nil {
		return err
	}
	s.authorinoMetrics = cluster.FreeAddress()
	args := append([]string{
		"KUBECONFIG=" + s.Kubeconfig, program, "server", "--allow-superseding-host-subsets", "--log-level=error",
		"--kube-client-qps=1000", "--kube-client-burst=1000", "--ext-auth-http-port=0", "--oidc-http-port=0",
		"--metrics-addr=" + s.authorinoMetrics, "--health-probe-addr=0", "--pprof-bind-address=0",
	}, s.AuthorinoArgs...)
	if s.authorino, err = cluster.StartProcess(filepath.Join(s.Dir, "authorino.log"), "env", args...); err != nil {
		return err
	}
	return s.authorino.WaitFor(ctx, func() error { return listens(fmt.Sprint("127.0.0.1:", authorinoPort)) })
}

func listens(address string) error {
	connection, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// AuthorinoExited reports whether a request or a scheme has ended Authorino.
func (s *Stack) AuthorinoExited() bool { return s.authorino.Exited() }

// Write applies an object that Clear will delete.
func (s *Stack) Write(ctx context.Context, obj *unstructured.Unstructured) error {
	if err := s.Apply(ctx, obj); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.applied = append(s.applied, obj)
	return nil
}

// Clear stops the proxies and deletes what was written. It fails if hostwarden then leaves a generated object behind.
func (s *Stack) Clear(ctx context.Context) error {
	s.StopProxies()
	applied := s.applied
	s.applied = nil
	clear(s.ports)
	slices.Reverse(applied)
	if err := s.delete(ctx, applied); err != nil {
		return err
	}
	var left []*unstructured.Unstructured
	err := poll(ctx, 30*time.Second, func() (err error) {
		if left, err = s.Generated(ctx); len(left) > 0 && s.running() {
			return fmt.Errorf("%s outlives its policy", ID(left[0]))
		}
		return err
	})
	return errors.Join(err, s.delete(ctx, left))
}

// Generated returns the stored objects of the kinds that hostwarden generates.
func (s *Stack) Generated(ctx context.Context) ([]*unstructured.Unstructured, error) {
	return s.list(ctx, authConfigs, authorizationPolicies, envoyFilters)
}

func (s *Stack) delete(ctx context.Context, objects []*unstructured.Unstructured) error {
	errs := make([]error, len(objects))
	cluster.Parallel(4, len(objects), func(i int) {
		err := cluster.ResourceOf(s.Dynamic, objects[i]).Delete(ctx, objects[i].GetName(), metav1.DeleteOptions{})
		if !apierrors.IsNotFound(err) {
			errs[i] = err
		}
	})
	return errors.Join(errs...)
}

// ID names an object as hostwarden's reports do.
func ID(obj *unstructured.Unstructured) string { return obj.GetKind() + " " + nameOf(obj) }

func nameOf(obj *unstructured.Unstructured) string { return obj.GetNamespace() + "/" + obj.GetName() }

var pageClient = &http.Client{Timeout: 30 * time.Second}

// page returns a page of a program's own, such as its metrics.
func page(address, path string) ([]byte, error) {
	resp, err := pageClient.Get("http://" + address + path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, resp.Status, body)
	}
	return body, err
}
