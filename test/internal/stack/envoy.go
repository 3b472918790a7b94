package stack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

type envoy struct {
	*cluster.Process
	admin string
}

// istioBootstrap takes a Gateway's namespace and name, a token, and the ports of Envoy's admin pages and of istiod. It has
// what Istio's agent would set. istiod gives a certificate only to a stream with a token.
const istioBootstrap = `
node:
  id: router~127.0.1.1~%[2]s-istio-0.%[1]s~%[1]s.svc.cluster.local
  cluster: %[2]s-istio.%[1]s
  metadata:
    NAMESPACE: %[1]s
    SERVICE_ACCOUNT: %[2]s-istio
    CLUSTER_ID: Kubernetes
    ISTIO_VERSION: 1.31.0
    LABELS: {gateway.networking.k8s.io/gateway-name: %[2]s}
admin: {address: {socket_address: {address: 127.0.0.1, port_value: %[4]s}}}
layered_runtime: {layers: [{name: istio, static_layer: {re2.max_program_size.error_level: 32768}}]}
dynamic_resources:
  lds_config: {ads: {}, resource_api_version: V3, initial_fetch_timeout: 0s}
  cds_config: {ads: {}, resource_api_version: V3, initial_fetch_timeout: 0s}
  ads_config:
    api_type: DELTA_GRPC
    transport_api_version: V3
    set_node_on_first_message_only: true
    grpc_services:
    - envoy_grpc: {cluster_name: istiod}
      initial_metadata: [{key: authorization, value: Bearer %[3]s}, {key: clusterid, value: Kubernetes}]
static_resources:
  clusters:
  - name: istiod
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
    load_assignment:
      cluster_name: istiod
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: %[5]s}}}}]}]
`

func (s *Stack) startIstioProxy(ctx context.Context, gateway *unstructured.Unstructured) error {
	request := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "metadata": map[string]any{"name": gateway.GetName() + "-istio"},
		"spec": map[string]any{"audiences": []any{"istio-ca"}, "expirationSeconds": int64(24 * 3600)},
	}}
	accounts := s.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("serviceaccounts")).Namespace(gateway.GetNamespace())
	answer, err := accounts.Create(ctx, request, metav1.CreateOptions{}, "token")
	if err != nil {
		return err
	}
	token, _, _ := unstructured.NestedString(answer.Object, "status", "token")
	admin := cluster.FreeAddress()
	bootstrap := fmt.Sprintf(istioBootstrap, gateway.GetNamespace(), gateway.GetName(), token, portOf(admin), portOf(s.xds))
	return s.startEnvoy(ctx, nameOf(gateway), admin, bootstrap)
}

func (s *Stack) startEnvoy(ctx context.Context, name, admin, bootstrap string) error {
	program, err := tools.Envoy(ctx)
	base := filepath.Join(s.Dir, "envoy-"+portOf(admin))
	if err = errors.Join(err, os.WriteFile(base+".yaml", []byte(bootstrap), 0o600)); err != nil {
		return err
	}
	process, err := cluster.StartProcess(base+".log", program, "--config-path", base+".yaml",
		"--disable-hot-restart", "--concurrency", "1", "--drain-time-s", "10", "--log-level", "warn")
	if err == nil {
		s.envoys[name] = &envoy{process, admin}
	}
	return err
}

// StopProxies ends them all. Settle starts new ones.
func (s *Stack) StopProxies() {
	for _, e := range s.envoys {
		e.Kill()
	}
	clear(s.envoys)
	kill(s.contour)
	s.contour = nil
}

// Envoy returns the proxy of a Gateway, given as namespace/name, for measurements.
func (s *Stack) Envoy(gateway string) *cluster.Process { return s.envoys[gateway].Process }

var rejection = regexp.MustCompile(`(?m)config for \S+ rejected: .*$`)

// Rejected returns what a Gateway's Envoy has refused to load, if anything.
func (s *Stack) Rejected(gateway string) string { return rejection.FindString(s.Envoy(gateway).Log()) }

// progress returns a text that changes with each update that Envoy gets. It fails while one is not yet in force.
func (e *envoy) progress() (string, error) {
	if e.Exited() {
		return "", fmt.Errorf("an Envoy has exited:\n%s", e.Log())
	}
	if _, err := page(e.admin, "/ready"); err != nil {
		return "", err
	}
	stats, err := page(e.admin, "/stats?usedonly&filter=(warming|warming_clusters|[lcr]ds.*update_attempt)$")
	for line := range strings.Lines(string(stats)) {
		if strings.Contains(line, "warming") && !strings.HasSuffix(line, ": 0\n") {
			return "", fmt.Errorf("an Envoy has %s", strings.TrimSpace(line))
		}
	}
	return string(stats), err
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}
