# A tenant's own Gateway has a host that another Gateway serves under a wildcard. Each policy judges its own Gateway.
# run: hosts -f {}
# exit: 0
# has: shop/apps +- +shop/apps
# has: tenant/site +- +tenant/own
apiVersion: v1
kind: Namespace
metadata: {name: platform}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Namespace
metadata: {name: tenant}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: web, port: 80, hostname: "*.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: apps, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: platform}]
  hostnames: ["*.apps.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: apps, namespace: shop}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: apps}
  authScheme: {authentication: {apps: {anonymous: {}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: own, namespace: tenant}
spec:
  gatewayClassName: istio
  listeners:
  - {name: web, port: 80, hostname: "admin.apps.corp.test", protocol: HTTP, allowedRoutes: {namespaces: {from: Same}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: site, namespace: tenant}
spec:
  parentRefs: [{name: own}]
  hostnames: ["admin.apps.corp.test"]
  rules: [{matches: [{path: {type: PathPrefix, value: /}}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: own, namespace: tenant}
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: Gateway, name: own}
  authScheme: {authentication: {own: {anonymous: {}}}}
