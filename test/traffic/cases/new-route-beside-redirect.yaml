# Under a floor that no team may override, a new route is never open.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
  - {name: https, port: 8443, protocol: HTTPS, hostname: "*.corp.example", tls: {certificateRefs: [{name: tls}]},
     allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  overrides: {from: Same}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: redirect, namespace: platform}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: http}]
  rules:
  - {filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: solver, namespace: platform}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: http}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t}}], backendRefs: [{name: solver, port: 80}]}
# send: GET / Host=x.corp.example => 302
---
# STEP while no replica runs
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: https}]
  hostnames: ["api.corp.example"]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: https}]
  rules:
  - {matches: [{path: {type: PathPrefix, value: /}}], backendRefs: [{name: app, port: 80}]}
# send: GET / sni=api.corp.example Host=api.corp.example => 40[13]
# send: GET / sni=x.corp.example Host=x.corp.example => 40[13]
