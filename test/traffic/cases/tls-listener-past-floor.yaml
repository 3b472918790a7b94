# A team's TLS listener serves nothing past a Gateway's policy that allows no override.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  overrides: {from: None}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
# STEP
# may be refused
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: l, namespace: blog}
spec:
  parentRef: {name: shared, namespace: platform}
  listeners:
  - {name: t, port: 9443, protocol: TLS, hostname: blog.corp.example, tls: {mode: Terminate, certificateRefs: [{name: tls}]}}
---
# may be refused
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: web, namespace: blog}
spec:
  parentRefs: [{kind: ListenerSet, name: l}]
  hostnames: [blog.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
# send: GET / port=9443 sni=blog.corp.example Host=blog.corp.example => not ^200
