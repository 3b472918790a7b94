# Two Gateways serve one host. Each request is judged by the policy of its own route, else by that of its own Gateway.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: office, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8081, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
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
  parentRefs: [{name: office, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: b-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=api.corp.example => 401
# send: GET / Host=api.corp.example key=a-web => 200 a/web
# send: GET / Host=api.corp.example key=b-web => 401
# send: GET / Host=api.corp.example port=8081 => 401
# send: GET / Host=api.corp.example port=8081 key=a-web => 401
# send: GET / Host=api.corp.example port=8081 key=b-web => 200 b/web
# condition: a/web Enforced => True
# condition: b/web Enforced => True
# STEP
# kubectl: delete authpolicies.hostwarden.io web -n b
# condition: a/web Enforced => True
# send: GET / Host=api.corp.example => 401
# send: GET / Host=api.corp.example key=a-web => 200 a/web
# send: GET / Host=api.corp.example port=8081 => 200 b/web
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: office, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: office}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-office, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: both, namespace: c}
spec:
  parentRefs: [{name: shared, namespace: platform}, {name: office, namespace: platform}]
  hostnames: [both.corp.example]
  rules: [{backendRefs: [{name: both, port: 80}]}]
# send: GET / Host=api.corp.example key=platform-office => 401
# send: GET / Host=api.corp.example key=a-web => 200 a/web
# send: GET / Host=api.corp.example port=8081 key=a-web => 401
# send: GET / Host=api.corp.example port=8081 key=platform-office => 200 b/web
# send: GET / Host=both.corp.example => 200 c/both
# send: GET / Host=both.corp.example port=8081 => 401
# send: GET / Host=both.corp.example port=8081 key=platform-office => 200 c/both
