# A typo in a policy's targetRef opens nothing.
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
# send: GET / Host=api.corp.example key=a-web => 200 a/web
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: wbe}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=api.corp.example => 40[13]
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=api.corp.example => 401
# send: GET / Host=api.corp.example key=a-web => 200 a/web
