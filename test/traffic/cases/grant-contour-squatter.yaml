# An Ingress from before the grant does not keep the owner out, and the owner's longer paths are served at once.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: contour, namespace: platform}
spec:
  gatewayClassName: contour
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: blog}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET /cart Host=shop.corp.example port=80 => 200 blog/web
---
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: shop}
spec:
  domain: shop.corp.example
  namespaces: [shop]
---
# STEP
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /cart, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET /cart Host=shop.corp.example port=80 => 200 shop/web
# STEP
# kubectl: delete ingress web -n blog
# send: GET /cart Host=shop.corp.example port=80 => 200 shop/web
# send: GET / Host=shop.corp.example port=80 => 404
