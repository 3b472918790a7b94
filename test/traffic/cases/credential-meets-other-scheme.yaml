# A route joins a protected host under the Gateway's policy. The host's first scheme never sees its requests.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}}
    response: {unauthenticated: {code: 302, headers: {Location: {expression: '"https://shop.invalid/?t=" + request.headers["authorization"]'}}}}
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: ops}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /admin}}], backendRefs: [{name: admin, port: 80}]}
# send: GET /admin Host=shop.corp.example key=stolen => 401$
# send: GET /admin Host=shop.corp.example key=platform-floor => 200 ops/admin
