# Two teams each call a rule "main"; the first keeps working.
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
metadata: {name: app, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {name: main, matches: [{path: {type: PathPrefix, value: /a}}], backendRefs: [{name: app, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: app, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: app}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-app, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /a Host=api.corp.example key=a-app => 200
---
# STEP
# refused: main
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {name: main, matches: [{path: {type: PathPrefix, value: /b}}], backendRefs: [{name: app, port: 80}]}
# send: GET /a Host=api.corp.example key=a-app => 200
