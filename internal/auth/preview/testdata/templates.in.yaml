# Istio refuses a template with an empty segment, and Envoy's stars miss some characters.
# run: check {}
# exit: 1
# has: error: AuthPolicy shop/www.*empty segment
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: web, port: 80, hostname: "*.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: platform}]
  hostnames: ["api.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: www, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: platform}]
  hostnames: ["www.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: api, namespace: shop}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: api}
  authScheme: {authentication: {api: {anonymous: {}}}}
  rules: [{paths: ["/admin/{**}", "/v1/toys/{*}/parts"]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: www, namespace: shop}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: www}
  authScheme: {authentication: {www: {anonymous: {}}}}
  rules: [{paths: ["/a//{*}"]}]
