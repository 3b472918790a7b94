# Authorino never forgets a host that an AuthConfig's name once had. That host can still get a policy of its own.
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
metadata: {name: lax, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{backendRefs: [{name: lax, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: lax, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: lax}
  authScheme:
    authentication: {everyone: {anonymous: {}}}
# send: GET / Host=api.corp.example => 200 a/lax
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: lax, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.corp.example"]
  rules: [{backendRefs: [{name: lax, port: 80}]}]
# send: GET / Host=www.corp.example => 200 a/lax
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{backendRefs: [{name: api, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: api, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: api}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-api, authorino.kuadrant.io/managed-by: authorino}}}}}
# condition: a/api Enforced => True
# send: GET / Host=api.corp.example => 401
# send: GET / Host=API.corp.example => 40[13]
# send: GET / Host=api.corp.example key=a-api => 200 a/api
# send: GET / Host=www.corp.example => 200 a/lax
