# Envoy refuses a port's whole route table for one team's regular expression. Another team's new policy must still arrive.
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
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /admin}}], backendRefs: [{name: admin, port: 80}]}
# send: GET /v1 Host=api.corp.example => 401
---
# STEP
# refused: is no regular expression that Envoy takes
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: typo, namespace: blog}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["blog.corp.example"]
  rules:
  - {matches: [{path: {type: RegularExpression, value: "/(?!x)"}}], backendRefs: [{name: typo, port: 80}]}
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: admin, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: admin}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: b-admin, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /admin Host=api.corp.example => 40[13]
# send: GET /admin Host=api.corp.example key=b-admin => 200 b/admin
