# Makes the Host header plain before any check. Without it, a request for "a.example.com:1234" or
# "a.example.com:abc" is routed, but matches no rule for "*.example.com". The first patch drops a numeric
# port, for backends too. The second refuses a header that is still no plain host name.
# hostwarden does this by itself, unless auth.plainHosts is false: then apply this to each Gateway.
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata:
  name: public-strip-host-port
  namespace: gateways
spec:
  targetRefs:
  - {group: gateway.networking.k8s.io, kind: Gateway, name: public}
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
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener:
        filterChain:
          filter:
            name: envoy.filters.network.http_connection_manager
    patch:
      operation: INSERT_FIRST
      value:
        name: hostwarden.plain-host
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC
          rules:
            action: ALLOW
            policies:
              plain-host:
                principals:
                - any: true
                permissions:
                - header:
                    name: ":authority"
                    string_match:
                      safe_regex:
                        regex: '^(?:(?:[A-Za-z0-9_-]+\.)*[A-Za-z0-9_-]+\.?|\[[0-9A-Fa-f:.]+\])$'
