# Makes a gateway drop the port from the Host header before any check. Without it, a request for
# "a.example.com:1234" is routed, but matches no rule for "*.example.com". Backends see no port either.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: public-strip-host-port
  namespace: gateways
spec:
  workloadSelector:
    labels:
      gateway.networking.k8s.io/gateway-name: public
  configPatches:
  - applyTo: NETWORK_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
    patch:
      operation: MERGE
      value:
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          strip_any_host_port: true
