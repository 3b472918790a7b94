# Another team may not put its certificate on a wildcard that the portal serves.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: contour, namespace: platform}
spec:
  gatewayClassName: contour
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: apps}
spec:
  domain: apps.example
  namespaces: [portal]
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata: {name: blog}
spec:
  domain: blog.apps.example
  namespaces: [blog]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: portal}
spec:
  ingressClassName: contour
  tls: [{hosts: ["*.apps.example"], secretName: wildcard}]
  rules:
  - host: "*.apps.example"
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
---
# STEP
# refused: would replace the certificate of Ingress portal/web
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: blog}
spec:
  ingressClassName: contour
  tls: [{hosts: ["*.apps.example"], secretName: tls}]
  rules:
  - host: blog.apps.example
    http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}
# send: GET / Host=x.apps.example sni=x.apps.example port=443 => 200 portal/web
