# The platform's own ext_authz filter refuses every request here. No policy turns it off for another route.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: networking.istio.io/v1alpha3
kind: EnvoyFilter
metadata: {name: sso, namespace: platform}
spec:
  workloadSelector: {labels: {gateway.networking.k8s.io/gateway-name: shared}}
  configPatches:
  - applyTo: HTTP_FILTER
    match:
      context: GATEWAY
      listener: {filterChain: {filter: {name: envoy.filters.network.http_connection_manager, subFilter: {name: envoy.filters.http.router}}}}
    patch:
      operation: INSERT_BEFORE
      value:
        name: envoy.filters.http.ext_authz
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthz
          transport_api_version: V3
          grpc_service: {envoy_grpc: {cluster_name: BlackHoleCluster}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /admin}}], backendRefs: [{name: admin, port: 80}]}
# send: GET /admin Host=api.corp.example => 403
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: v1, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /v1}}], backendRefs: [{name: v1, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: v1, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: v1}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-v1, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /admin Host=api.corp.example => 40[13]
