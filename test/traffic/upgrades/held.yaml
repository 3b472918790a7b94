# A release has a wildcard's policy judge a route beneath it. That route stays checked until somebody says that it is public.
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
metadata: {name: apps, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.corp.example"]
  rules: [{backendRefs: [{name: apps, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: apps, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: apps}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: apps, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["blog.corp.example"]
  rules: [{backendRefs: [{name: blog, port: 80}]}]
# condition: shop/apps Enforced => False Upgrading .*shop/blog
# send: GET / Host=x.corp.example key=apps => 200 shop/apps
# send: GET / Host=x.corp.example => 401
# send: GET / Host=blog.corp.example => 401
# send: GET / Host=blog.corp.example key=apps => 200 shop/blog
# STEP
# kubectl: annotate httproute blog -n shop hostwarden.io/public=meant
# condition: shop/apps Enforced => True
# send: GET / Host=blog.corp.example => 200 shop/blog
# send: GET / Host=x.corp.example => 401
# send: GET / Host=x.corp.example key=apps => 200 shop/apps
