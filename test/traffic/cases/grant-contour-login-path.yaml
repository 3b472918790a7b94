# The login service gets its one path by Ingress, and nothing beside it.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: contour, namespace: platform}
spec:
  gatewayClassName: contour
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: shop}
spec:
  domain: shop.corp.example
  namespaces: [shop]
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: shop-login}
spec:
  domain: shop.corp.example
  namespaces: [sso]
  paths: [/login]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: sso}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /login, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET /login/x Host=shop.corp.example port=80 => 200 sso/web
# send: GET /login2 Host=shop.corp.example port=80 => 200 shop/web
# without hostwarden: GET /login2 Host=shop.corp.example port=80 => 200 shop/web
---
# STEP
# refused: that begins with "/login"
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: string, namespace: sso}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /login, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET /login2 Host=shop.corp.example port=80 => 200 shop/web
# without hostwarden: GET /login2 Host=shop.corp.example port=80 => 200 sso/web
---
# STEP
# refused: DomainGrant shop-login
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: grab, namespace: shop}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: /login/x, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET /login/x Host=shop.corp.example port=80 => 200 sso/web
# without hostwarden: GET /login/x Host=shop.corp.example port=80 => 200 shop/web
---
# STEP
# refused: needs all of it
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: pattern, namespace: sso}
spec:
  ingressClassName: contour
  rules:
  - host: shop.corp.example
    http: {paths: [{path: "/login/.*|/cart", pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET /cart Host=shop.corp.example port=80 => 200 shop/web
# without hostwarden: GET /cart Host=shop.corp.example port=80 => 200 sso/web
