# Two GRPCRoutes and an HTTPRoute share a host. Each takes its own key alone, and a refused call gets a gRPC status.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: orders, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{matches: [{method: {service: shop.Orders}}], backendRefs: [{name: orders, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: orders, namespace: a}
spec:
  targetRef: {kind: GRPCRoute, name: orders}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: a-orders, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: POST /shop.Orders/Get Host=api.corp.example content-type=application/grpc => 200 grpc-status=16
# send: POST /shop.Orders/Get Host=api.corp.example content-type=application/grpc key=a-orders => 200 a/orders
# send: POST /shop.Orders/Get Host=api.corp.example => 401
---
# STEP
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: users, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{matches: [{method: {service: shop.Users, method: Get}}], backendRefs: [{name: users, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: users, namespace: b}
spec:
  targetRef: {kind: GRPCRoute, name: users}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: b-users, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: docs, namespace: c}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [api.corp.example]
  rules: [{matches: [{path: {value: /docs}}], backendRefs: [{name: docs, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: docs, namespace: c}
spec:
  targetRef: {kind: HTTPRoute, name: docs}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: c-docs, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: POST /shop.Orders/Get Host=api.corp.example content-type=application/grpc key=a-orders => 200 a/orders
# send: POST /shop.Orders/Get Host=api.corp.example content-type=application/grpc key=b-users => 200 grpc-status=16
# send: POST /shop.Users/Get Host=api.corp.example content-type=application/grpc => 200 grpc-status=16
# send: POST /shop.Users/Get Host=api.corp.example content-type=application/grpc key=a-orders => 200 grpc-status=16
# send: POST /shop.Users/Get Host=api.corp.example content-type=application/grpc key=b-users => 200 b/users
# send: GET /docs Host=api.corp.example key=b-users => 401
# send: GET /docs Host=api.corp.example key=c-docs => 200 c/docs
