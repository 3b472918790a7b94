# A regular expression that Envoy refuses is stored while no replica runs. A policy that it voids says so.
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
metadata: {name: web, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-web, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [b.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
# send: GET / Host=api.corp.example => 401
---
# STEP while no replica runs
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: typo, namespace: blog}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [blog.corp.example]
  rules: [{matches: [{path: {type: RegularExpression, value: "/(?!x)"}}], backendRefs: [{name: typo, port: 80}]}]
# send: GET / Host=api.corp.example => 401
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: b-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# condition: b/web Enforced => False .*blog/typo
# send: GET / Host=api.corp.example key=a-web => 200 a/web
# STEP
# kubectl: delete httproute typo -n blog
# condition: b/web Enforced => True
# send: GET / Host=b.corp.example => 401
# send: GET / Host=b.corp.example key=b-web => 200 b/web
