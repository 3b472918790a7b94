# What 0.2.0 is given, beside the example of a shared host, before its data is recorded with its options on.
{apiVersion: v1, kind: Namespace, metadata: {name: wiki}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: platform}
spec:
  gatewayClassName: istio
  listeners: [{name: http, protocol: HTTP, port: 80, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: orders}
spec:
  parentRefs: [{name: edge, namespace: platform}]
  hostnames: [www.example.com]
---
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: git
  namespace: orders
  annotations: {build.openshift.io/source-secret-match-uri-1: "https://git.example/*"}
stringData: {username: builder}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: app, namespace: orders}
spec: {source: {git: {uri: "https://git.example/app"}}}
