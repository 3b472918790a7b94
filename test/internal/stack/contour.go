package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hostwarden/hostwarden/test/internal/cluster"
	"github.com/hostwarden/hostwarden/test/internal/tools"
)

// startContour runs Contour and its Envoy for a Gateway of the class "contour". They serve HTTPProxies and Ingresses too.
func (s *Stack) startContour(ctx context.Context, gateway *unstructured.Unstructured) error {
	program, err := tools.Contour(ctx)
	configFile := filepath.Join(s.Dir, "contour.yaml")
	config := fmt.Appendf(nil, "gateway: {gatewayRef: {namespace: %s, name: %s}}", gateway.GetNamespace(), gateway.GetName())
	err = errors.Join(err, os.WriteFile(configFile, config, 0o600), s.applyf(ctx, `{apiVersion: gateway.networking.k8s.io/v1,
		kind: GatewayClass, metadata: {name: contour}, spec: {controllerName: projectcontour.io/gateway-controller}}`))
	if err != nil {
		return err
	}
	xds, admin := cluster.FreeAddress(), cluster.FreeAddress()
	args := []string{
		"serve", "--insecure", "--disable-leader-election", "--kubeconfig=" + s.Kubeconfig, "--config-path=" + configFile,
		"--kubernetes-client-qps=200", "--kubernetes-client-burst=400", "--xds-address=127.0.0.1", "--xds-port=" + portOf(xds),
		// Contour asks for these in versions that Gateway API's standard channel does not serve.
		"--disable-feature=tlsroutes", "--disable-feature=tcproutes", "--disable-feature=backendtlspolicies",
	}
	for _, listener := range []string{"health", "debug-http", "http", "stats"} {
		args = append(args, "--"+listener+"-address=127.0.0.1", "--"+listener+"-port="+portOf(cluster.FreeAddress()))
	}
	if s.contour, err = cluster.StartProcess(filepath.Join(s.Dir, "contour.log"), program, args...); err != nil {
		return err
	}
	// Envoy would wait for seconds between its attempts to connect.
	if err := s.contour.WaitFor(ctx, func() error { return listens(xds) }); err != nil {
		return err
	}
	// Contour has Envoy bind a privileged port 8000 higher.
	s.ports[80], s.ports[443] = 8080, 8443
	return s.startEnvoy(ctx, nameOf(gateway), admin, fmt.Sprintf(contourBootstrap, portOf(admin), portOf(xds)))
}

// contourBootstrap takes the ports of Envoy's admin pages and of Contour.
const contourBootstrap = `
node: {id: envoy, cluster: projectcontour}
admin: {address: {socket_address: {address: 127.0.0.1, port_value: %[1]s}}}
layered_runtime: {layers: [{name: contour, static_layer: {re2.max_program_size.error_level: 1048576}}]}
dynamic_resources:
  lds_config: &contour
    resource_api_version: V3
    api_config_source: {api_type: GRPC, transport_api_version: V3, grpc_services: [{envoy_grpc: {cluster_name: contour}}]}
  cds_config: *contour
static_resources:
  clusters:
  - name: contour
    typed_extension_protocol_options:
      envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
        "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
        explicit_http_config: {http2_protocol_options: {}}
    load_assignment:
      cluster_name: contour
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: %[2]s}}}}]}]
  # Contour's listeners for health and metrics lead here.
  - name: envoy-admin
    load_assignment:
      cluster_name: envoy-admin
      endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: %[1]s}}}}]}]
`
