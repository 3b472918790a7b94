# Envoy's {*} takes only some characters, and a backend may read 1;[ as 1. Such a path is checked.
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
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  rules:
  - {paths: ["/users/{*}/secrets"]}
  - {paths: ["/a!$&'()+,;=:@%20~/{*}/", "/b/{**}/c", "/{*}/{*}/{*}/{*}/{*}/{*}/x"]}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /users/1/secrets Host=shop.corp.example => 401
# send: GET /users/1[/secrets Host=shop.corp.example => 40[013]
# send: GET /users/1;[/secrets Host=shop.corp.example => 40[013]
# send: GET /users/1*/secrets Host=shop.corp.example => 40[013]
# send: GET /users\1\secrets Host=shop.corp.example => 40[013]
# send: GET /users/1/secrets?a=[ Host=shop.corp.example => 40[013]
