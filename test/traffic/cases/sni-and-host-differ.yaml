# The SNI picks the strict route, and the Host header a lax scheme's host. The strict route stays shut.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: wild, port: 8443, protocol: HTTPS, hostname: "*.corp.example", tls: {certificateRefs: [{name: tls}]},
     allowedRoutes: {namespaces: {from: All}}}
  - {name: www, port: 8443, protocol: HTTPS, hostname: "www.corp.example", tls: {certificateRefs: [{name: tls}]},
     allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: wild}]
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
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: www, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: www}]
  hostnames: ["www.corp.example"]
  rules:
  - {backendRefs: [{name: www, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: www, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: www}
  authScheme:
    authentication: {everyone: {anonymous: {}}}
# send: GET / sni=www.corp.example Host=www.corp.example => 200 shop/www
# send: GET / sni=x.corp.example Host=x.corp.example key=shop-app => 200 shop/app
# send: GET /secret sni=x.corp.example Host=www.corp.example => not shop/app
