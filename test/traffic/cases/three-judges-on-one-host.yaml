# Each route takes its own key alone, also with a rewrite, a mirror, a named rule and a redirect.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: v1, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - name: orders
    matches: [{path: {type: PathPrefix, value: /v1}}]
    filters:
    - {type: URLRewrite, urlRewrite: {hostname: other.corp.example, path: {type: ReplacePrefixMatch, replacePrefixMatch: /admin}}}
    - {type: RequestMirror, requestMirror: {backendRef: {name: mirror, port: 80}}}
    backendRefs: [{name: v1, port: 80}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: v1, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: v1}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-v1, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /admin}}], backendRefs: [{name: admin, port: 80}]}
  - matches: [{path: {type: Exact, value: /old}}]
    filters: [{type: RequestRedirect, requestRedirect: {statusCode: 301, hostname: new.corp.example}}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: admin, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: admin}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: b-admin, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rest, namespace: c}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {backendRefs: [{name: rest, port: 80}]}
# send: GET /v1/x Host=api.corp.example => 401
# send: GET /v1/x Host=api.corp.example key=a-v1 => 200 a/v1 /admin/x
# send: GET /v1/x Host=api.corp.example key=b-admin => 401
# send: GET /v1/x Host=api.corp.example key=platform-floor => 401
# send: GET /admin Host=api.corp.example => 401
# send: GET /admin Host=api.corp.example key=a-v1 => 401
# send: GET /admin Host=api.corp.example key=b-admin => 200 b/admin
# send: GET /admin Host=api.corp.example key=platform-floor => 401
# send: GET /old Host=api.corp.example => 401
# send: GET /old Host=api.corp.example key=a-v1 => 401
# send: GET /old Host=api.corp.example key=b-admin => 301
# send: GET /old Host=api.corp.example key=platform-floor => 401
# send: GET /other Host=api.corp.example => 401
# send: GET /other Host=api.corp.example key=a-v1 => 401
# send: GET /other Host=api.corp.example key=b-admin => 401
# send: GET /other Host=api.corp.example key=platform-floor => 200 c/rest
