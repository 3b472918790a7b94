# A scheme with a top-level when can pass a request with no stamp. Its lock still denies what was never checked.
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
metadata: {name: web, namespace: blog}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [blog.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  rules: [{backendRefs: [{name: app, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: app, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: app}
  authScheme:
    when: [{selector: request.method, operator: eq, value: POST}]
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-app, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=x.corp.example => 200 shop/app
# send: POST / Host=x.corp.example => 401
# send: POST / Host=x.corp.example key=shop-app => 200 shop/app
# send: POST / Host=x.corp.example:abc => 401
# send: POST / Host=blog.corp.example => 200 blog/web
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: all, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  authScheme:
    when: [{selector: request.method, operator: eq, value: POST}]
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-all, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=blog.corp.example => 200 blog/web
# send: POST / Host=blog.corp.example => 401
# No check for a wildcard matches this host, and a route for one name sends nothing itself.
# send: POST / Host=blog.corp.example:abc => 403
