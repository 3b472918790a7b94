# A route has a host on one port only. On the other port the wildcard's route serves that host, and its key still works.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: main, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
  - {name: other, port: 8081, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: apps, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.corp.example"]
  rules: [{backendRefs: [{name: apps, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: apps, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: apps}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-apps, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=docs.corp.example key=a-apps => 200 a/apps
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: docs, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: other}]
  hostnames: [docs.corp.example]
  rules: [{backendRefs: [{name: docs, port: 80}]}]
# send: GET / Host=docs.corp.example port=8081 => 200 b/docs
# send: GET / Host=docs.corp.example => 40[13]
# send: GET / Host=docs.corp.example key=a-apps => 200 a/apps
