# Authorino reads //admin/health as /health, and exits on /%zz. Neither gets that far.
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
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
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
    authentication:
      keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}
      health: {anonymous: {}, when: [{selector: request.url_path, operator: eq, value: /health}]}
# send: GET /health Host=shop.corp.example => 200 shop/web
# send: GET /admin Host=shop.corp.example => 401
# send: GET //admin/health Host=shop.corp.example => 40[013]
# send: GET //admin%2Fusers%2F1%3F@x/health Host=shop.corp.example => 40[013]
# send: GET /%zz Host=shop.corp.example => 40[013]
# send: GET /cart Host=shop.corp.example key=shop-web => 200 shop/web
