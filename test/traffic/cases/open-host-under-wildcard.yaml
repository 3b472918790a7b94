# One team's wildcard policy neither judges nor denies another team's open host.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
  - {name: https, port: 8443, protocol: HTTPS, hostname: "*.corp.example", tls: {certificateRefs: [{name: tls}]},
     allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: blog}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["blog.corp.example"]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.corp.example"]
  rules:
  - {backendRefs: [{name: app, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: app, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: app}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-app, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=blog.corp.example => 200 blog/web
# send: GET / Host=x.corp.example => 401
# send: GET / Host=x.corp.example key=shop-app => 200 shop/app
