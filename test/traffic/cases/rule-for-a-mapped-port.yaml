# Envoy binds other ports than the listeners'. A rule's ports are still those of the listeners.
apiVersion: v1
kind: Service
metadata: {name: shared-istio, namespace: platform}
spec:
  selector: {gateway.networking.k8s.io/gateway-name: shared}
  ports:
  - {name: main, port: 80, targetPort: 8080}
  - {name: other, port: 81, targetPort: 8081}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: main, port: 80, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
  - {name: other, port: 81, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  rules: [{ports: [80]}]
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=shop.corp.example port=80 => 401
# send: GET / Host=shop.corp.example port=80 key=shop-web => 200 shop/web
# send: GET / Host=shop.corp.example port=81 => 200 shop/web
