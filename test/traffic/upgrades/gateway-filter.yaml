# A release with its gateway filter: teams share a host under a Gateway's policy, and on a second Gateway without one.
# values: auth.gatewayFilter=true
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: v1, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules: [{matches: [{path: {value: /v1}}], backendRefs: [{name: v1, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: v1, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: v1}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: v1, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: health, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules: [{matches: [{path: {value: /health}}], backendRefs: [{name: health, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: health, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: health}
  authScheme:
    authentication: {everyone: {anonymous: {}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: rest, namespace: c}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules: [{backendRefs: [{name: rest, port: 80}]}]
# send: GET /v1 Host=api.corp.example key=v1 => 200 a/v1
# send: GET /v1 Host=api.corp.example key=floor => 401
# send: GET /health Host=api.corp.example => 200 b/health
# send: GET /other Host=api.corp.example key=floor => 200 c/rest
# send: GET /other Host=api.corp.example key=v1 => 401
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: free-blog, namespace: blog, annotations: {hostwarden.io/public: for everyone}}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["blog.corp.example"]
  rules: [{backendRefs: [{name: free-blog, port: 80}]}]
# send: GET / Host=blog.corp.example => 200 blog/free-blog
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: web, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=shop.corp.example key=web => 200 shop/web
# send: GET / Host=shop.corp.example key=floor => 401
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: office, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8081, protocol: HTTP, hostname: "*.office.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: apps, namespace: ops}
spec:
  parentRefs: [{name: office, namespace: platform}]
  hostnames: ["*.office.example"]
  rules: [{backendRefs: [{name: apps, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: apps, namespace: ops}
spec:
  targetRef: {kind: HTTPRoute, name: apps}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: apps, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: pay, namespace: a}
spec:
  parentRefs: [{name: office, namespace: platform}]
  hostnames: ["pay.office.example"]
  rules: [{matches: [{path: {value: /pay}}], backendRefs: [{name: pay, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: pay, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: pay}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: pay, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=x.office.example port=8081 key=apps => 200 ops/apps
# send: GET / Host=x.office.example port=8081 => 401
# send: GET /pay Host=pay.office.example port=8081 key=pay => 200 a/pay
# send: GET /pay Host=pay.office.example port=8081 key=apps => 401
