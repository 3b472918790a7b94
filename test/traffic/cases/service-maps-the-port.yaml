# The Gateway's Service maps port 80 to 8080, where Envoy listens. The route is still checked.
apiVersion: v1
kind: ConfigMap
metadata: {name: gw, namespace: platform}
data:
  service: |
    spec: {ports: [{port: 80, targetPort: 8080}]}
---
# What Istio's deployment controller makes of that.
apiVersion: v1
kind: Service
metadata: {name: shared-istio, namespace: platform}
spec: {selector: {gateway.networking.k8s.io/gateway-name: shared}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  infrastructure: {parametersRef: {group: "", kind: ConfigMap, name: gw}}
  listeners:
  - {name: http, port: 80, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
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
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=shop.corp.example port=80 key=shop-web => 200 shop/web
# send: GET / Host=shop.corp.example port=80 => 40[13]
