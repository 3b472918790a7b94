# Istio reads "from: Selector" with no selector as every namespace.
# run: explain request GET http://api.corp.test/ -f {}
# exit: 0
# has: AuthPolicy shop/api
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: web, port: 80, hostname: "*.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: Selector}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: platform}]
  hostnames: ["api.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: api, namespace: shop}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: api}
  authScheme: {authentication: {api: {anonymous: {}}}}
