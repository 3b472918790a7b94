# Three teams on one host, each with a scheme of its own.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: platform}}
- {apiVersion: v1, kind: Namespace, metadata: {name: status, labels: {corp.example/own-auth: "true"}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: orders, labels: {corp.example/own-auth: "true"}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: backoffice, labels: {corp.example/own-auth: "true"}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, protocol: HTTP, port: 80, hostname: api.corp.example, allowedRoutes: {namespaces: {from: All}}}
---
# The floor: it judges every route that has no policy, and says who may have one.
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: Gateway, name: shared}
  overrides:
    from: Selector
    selector: {matchLabels: {corp.example/own-auth: "true"}}
  authScheme:
    authentication: {staff: {jwt: {issuerUrl: "https://sso.corp.example"}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: health, namespace: status}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  rules: [{matches: [{path: {value: /health}}], backendRefs: [{name: health, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: health, namespace: status}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: health}
  authScheme:
    authentication: {everyone: {anonymous: {}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: v1, namespace: orders}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  rules: [{matches: [{path: {value: /v1}}], backendRefs: [{name: orders, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: v1, namespace: orders}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: v1}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {app: orders, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: backoffice}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  rules: [{matches: [{path: {value: /admin}}], backendRefs: [{name: admin, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: admin, namespace: backoffice}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: admin}
  authScheme:
    authentication: {admins: {jwt: {issuerUrl: "https://sso.corp.example/admins"}}}
