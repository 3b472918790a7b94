# A route has a host on the wider of two listeners. The narrower one's wildcard route serves it, and its key still works.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: all, port: 8443, protocol: HTTPS, hostname: "*.corp.example", tls: {certificateRefs: [{name: tls}]}, allowedRoutes: {namespaces: {from: All}}}
  - {name: apps, port: 8443, protocol: HTTPS, hostname: "*.apps.corp.example", tls: {certificateRefs: [{name: tls}]}, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: apps, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: apps}]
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
  parentRefs: [{name: shared, namespace: platform, sectionName: all}]
  hostnames: ["docs.apps.corp.example"]
  rules: [{backendRefs: [{name: docs, port: 80}]}]
# send: GET / Host=docs.apps.corp.example sni=docs.apps.corp.example => 401
# send: GET / Host=docs.apps.corp.example sni=docs.apps.corp.example key=a-apps => 200 a/apps
