# A second team's HTTPProxy for a host takes the owner offline.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: contour, namespace: platform}
spec:
  gatewayClassName: contour
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: web, namespace: shop}
spec:
  ingressClassName: contour
  virtualhost: {fqdn: shop.corp.example}
  routes: [{services: [{name: web, port: 80}]}]
# send: GET /cart Host=shop.corp.example port=80 => 200 shop/web
# without hostwarden: GET /cart Host=shop.corp.example port=80 => 200 shop/web
---
# STEP
# refused: is held by HTTPProxy shop/web
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: web, namespace: blog}
spec:
  ingressClassName: contour
  virtualhost: {fqdn: shop.corp.example}
  routes: [{services: [{name: web, port: 80}]}]
# send: GET /cart Host=shop.corp.example port=80 => 200 shop/web
# without hostwarden: GET /cart Host=shop.corp.example port=80 => 404|0
