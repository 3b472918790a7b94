# Envoy binds other ports than the listeners', and a route has a host beneath a wildcard on one of them only.
apiVersion: v1
kind: Service
metadata: {name: shared-istio, namespace: platform}
spec:
  selector: {gateway.networking.k8s.io/gateway-name: shared}
  ports:
  - {name: main, port: 80, targetPort: 8080}
  - {name: other, port: 8080, targetPort: 9090}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: main, port: 80, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
  - {name: other, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: apps, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.apps.corp.example"]
  rules: [{backendRefs: [{name: apps, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: apps, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: apps}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-apps, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: docs, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: other}]
  hostnames: ["docs.apps.corp.example"]
  rules: [{backendRefs: [{name: docs, port: 80}]}]
# The wildcard's route serves that host on the one port, and its key works there.
# send: GET / Host=docs.apps.corp.example port=8080 => 200 b/docs
# send: GET / Host=docs.apps.corp.example port=80 => 401
# send: GET / Host=docs.apps.corp.example port=80 key=a-apps => 200 a/apps
