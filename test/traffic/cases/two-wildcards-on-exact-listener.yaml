# Two routes get a listener's host from different wildcards, and Istio does not sort their matches. Either may serve the request,
# so explain must not call it checked while the public one does.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: a.sub.team.example, allowedRoutes: {namespaces: {from: All}}}
  - {name: wild, port: 8080, protocol: HTTP, hostname: "*.team.example", allowedRoutes: {namespaces: {from: All}}}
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
metadata: {name: first, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.team.example"]
  rules: [{matches: [{path: {value: /docs}, method: GET}], backendRefs: [{name: first, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: public, namespace: b, annotations: {hostwarden.io/public: meant}}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.sub.team.example"]
  rules: [{matches: [{path: {value: /docs}}], backendRefs: [{name: public, port: 80}]}]
# send: GET /docs Host=a.sub.team.example => 200 b/public|401
