# Istio drops a listener whose certificate is missing, and the wildcard listener serves its host. That is checked too.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: l, namespace: shop}
spec:
  parentRef: {name: shared, namespace: platform}
  listeners:
  - {name: wild, port: 8443, protocol: HTTPS, hostname: "*.shop.example", tls: {certificateRefs: [{name: tls}]}}
  - {name: api, port: 8443, protocol: HTTPS, hostname: "api.shop.example", tls: {certificateRefs: [{name: not-issued-yet}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{kind: ListenerSet, name: l, sectionName: wild}]
  hostnames: ["www.shop.example", "api.shop.example"]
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
# send: GET / sni=www.shop.example Host=www.shop.example => 401
# send: GET / sni=api.shop.example Host=api.shop.example => 40[13]
