# A team that keeps to its own path gives a rule the name that Istio gives another team's. The other keeps working.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: a}
spec: {domain: "api.corp.example", namespaces: [a], paths: [/v1]}
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: b}
spec: {domain: "api.corp.example", namespaces: [b], paths: [/admin]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /admin}}], backendRefs: [{name: admin, port: 80}]}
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
metadata: {name: v1, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /v1}}], backendRefs: [{name: v1, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: v1, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: v1}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-v1, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /admin Host=api.corp.example key=b-admin => 200 b/admin
---
# STEP
# refused: b.admin.0
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: v1, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules:
  - {name: b.admin.0, matches: [{path: {type: PathPrefix, value: /v1}}], backendRefs: [{name: v1, port: 80}]}
# send: GET /admin Host=api.corp.example key=b-admin => 200 b/admin
# send: GET /admin Host=api.corp.example key=a-v1 => 40[13]
