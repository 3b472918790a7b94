# The tenant's route is on the wider listener, and the host belongs to the narrower one.
# run: explain request GET http://api.billing.corp.test/ -f {}
# exit: 0
# has: served by HTTPRoute platform/billing
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Namespace
metadata: {name: tenant}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: shared, port: 80, hostname: "*.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
  - {name: billing, port: 80, hostname: "*.billing.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: Same}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: billing, namespace: platform}
spec:
  parentRefs: [{name: edge, sectionName: billing}]
  hostnames: ["*.billing.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: billing, namespace: platform}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: billing}
  authScheme: {authentication: {billing: {anonymous: {}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: demo, namespace: tenant}
spec:
  parentRefs: [{name: edge, namespace: platform, sectionName: shared}]
  hostnames: ["api.billing.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: demo, namespace: tenant}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: demo}
  authScheme: {authentication: {demo: {anonymous: {}}}}
