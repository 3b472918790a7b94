# Under a Gateway's policy, a public path, a redirect to HTTPS and the platform's ACME solver need no credential.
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
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: platform-floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: https}]
  hostnames: ["shop.corp.example"]
  rules:
  - {backendRefs: [{name: web, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: health, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: https}]
  hostnames: ["shop.corp.example"]
  rules:
  - {matches: [{path: {type: Exact, value: /health}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: health, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: health}
  authScheme:
    authentication: {everyone: {anonymous: {}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: to-https, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: http}]
  hostnames: ["shop.corp.example"]
  rules:
  - {filters: [{type: RequestRedirect, requestRedirect: {scheme: https, statusCode: 301}}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: solver, namespace: platform}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: http}]
  hostnames: ["shop.corp.example"]
  rules:
  - {matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t0ken}}], backendRefs: [{name: solver, port: 80}]}
# send: GET /health sni=shop.corp.example Host=shop.corp.example => 200 shop/web
# send: GET /cart sni=shop.corp.example Host=shop.corp.example => 401
# send: GET /health/../cart sni=shop.corp.example Host=shop.corp.example => 401
# send: GET /cart sni=shop.corp.example Host=shop.corp.example key=platform-floor => 401
# send: GET /cart sni=shop.corp.example Host=shop.corp.example key=shop-web => 200 shop/web
# send: GET /cart Host=shop.corp.example => 301
# send: GET /.well-known/acme-challenge/t0ken Host=shop.corp.example => 200 platform/solver
