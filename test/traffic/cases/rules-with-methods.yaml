# A policy's rules name methods. The others stay open, until the Gateway's policy names them too.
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
metadata: {name: toys, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{matches: [{path: {value: /toys}}], backendRefs: [{name: toys, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: toys, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: toys}
  rules: [{methods: [POST, DELETE]}, {methods: [GET], paths: [/toys/private*]}]
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-toys, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /toys Host=api.corp.example => 200 a/toys
# send: PUT /toys Host=api.corp.example => 200 a/toys
# send: POST /toys Host=api.corp.example => 401
# send: DELETE /toys/1 Host=api.corp.example => 401
# send: GET /toys/private/1 Host=api.corp.example => 401
# send: POST /toys Host=api.corp.example key=a-toys => 200 a/toys
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: reads, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{matches: [{path: {value: /toys}, method: HEAD}], backendRefs: [{name: reads, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: reads, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: reads}
  rules: [{notMethods: [OPTIONS]}]
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: b-reads, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  rules: [{methods: [PUT]}]
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-floor, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: HEAD /toys Host=api.corp.example => 401
# send: HEAD /toys Host=api.corp.example key=a-toys => 401
# send: HEAD /toys Host=api.corp.example key=b-reads => 200 b/reads
# send: OPTIONS /toys Host=api.corp.example => 200 a/toys
# send: POST /toys Host=api.corp.example key=b-reads => 401
# send: POST /toys Host=api.corp.example key=a-toys => 200 a/toys
# send: PUT /toys Host=api.corp.example => 401
# send: PUT /toys Host=api.corp.example key=platform-floor => 401
# send: PUT /toys Host=api.corp.example key=a-toys => 200 a/toys
