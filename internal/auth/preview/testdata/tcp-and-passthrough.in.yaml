# A policy leaves the Gateway's other protocols alone.
# run: check --show-generated {}
# exit: 0
# has: notPorts
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: web, port: 80, hostname: "*.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
  - {name: db, port: 5432, protocol: TCP}
  - {name: pass, port: 8443, hostname: vault.corp.test, protocol: TLS, tls: {mode: Passthrough}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: db, namespace: platform}
spec:
  parentRefs: [{name: edge, sectionName: db}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TLSRoute
metadata: {name: vault, namespace: platform}
spec:
  parentRefs: [{name: edge, sectionName: pass}]
  hostnames: [vault.corp.test]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: platform}]
  hostnames: ["api.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: api, namespace: shop}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: api}
  authScheme: {authentication: {api: {anonymous: {}}}}
