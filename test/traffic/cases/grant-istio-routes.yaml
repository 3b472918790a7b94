# With default values a grant holds on an Istio Gateway, whatever a route's parents are.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: shop}
spec:
  domain: shop.corp.example
  namespaces: [shop]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [shop.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
# send: GET /cart Host=shop.corp.example => 200 shop/web
# without hostwarden: GET /cart Host=shop.corp.example => 200 shop/web
---
# STEP
# refused: DomainGrant shop
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: blog}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [shop.corp.example]
  rules: [{matches: [{path: {value: /cart}}], backendRefs: [{name: web, port: 80}]}]
# send: GET /cart Host=shop.corp.example => 200 shop/web
# without hostwarden: GET /cart Host=shop.corp.example => 200 blog/web
---
# STEP
# refused: DomainGrant shop
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: early, namespace: blog}
spec:
  parentRefs: [{kind: ListenerSet, name: own}]
  hostnames: [shop.corp.example]
  rules: [{matches: [{path: {value: /pay}}], backendRefs: [{name: web, port: 80}]}]
---
# refused: DomainGrant shop
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: own, namespace: blog}
spec:
  parentRef: {name: shared, namespace: platform}
  listeners: [{name: http, port: 8080, protocol: HTTP, hostname: shop.corp.example}]
# send: GET /pay Host=shop.corp.example => 200 shop/web
# without hostwarden: GET /pay Host=shop.corp.example => 200 blog/web
