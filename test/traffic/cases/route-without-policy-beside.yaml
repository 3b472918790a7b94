# A route with no policy on a protected host: what that policy's rules name stays checked, and the rest stays open.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /app}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: more, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /app/api}}], backendRefs: [{name: api, port: 80}]}
  - {matches: [{path: {type: PathPrefix, value: /docs}}], backendRefs: [{name: docs, port: 80}]}
# send: GET /docs Host=shop.corp.example => 200 shop/docs
# send: GET /app/api Host=shop.corp.example => 40[13]
# send: GET /app/api Host=shop.corp.example key=shop-web => 200 shop/api
