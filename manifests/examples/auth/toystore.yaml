# A Gateway, and a route in another namespace that attaches to it.
apiVersion: v1
kind: Namespace
metadata:
  name: gateways
---
apiVersion: v1
kind: Namespace
metadata:
  name: toystore
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: public
  namespace: gateways
spec:
  gatewayClassName: istio
  listeners:
  - name: http
    protocol: HTTP
    port: 80
    hostname: "*.toystore.com"
    allowedRoutes:
      namespaces: {from: All}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: toystore
  namespace: toystore
spec:
  parentRefs:
  - {name: public, namespace: gateways}
  hostnames: [api.toystore.com]
  rules:
  - matches:
    - path: {type: PathPrefix, value: /toys}
    backendRefs:
    - {name: toystore, port: 80}
