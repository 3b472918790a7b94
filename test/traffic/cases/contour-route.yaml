# A second team's HTTPRoute on Contour's Gateway takes the owner's whole host.
# values: fqdn.contourGateways={platform/contour=contour}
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
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: blog}
spec:
  parentRefs: [{name: contour, namespace: platform}]
  hostnames: [shop.corp.example]
  rules: [{backendRefs: [{name: web, port: 80}]}]
# send: GET /cart Host=shop.corp.example port=80 => 200 shop/web
# without hostwarden: GET /cart Host=shop.corp.example port=80 => 200 blog/web
