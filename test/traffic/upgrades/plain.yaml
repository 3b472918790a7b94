# A release with its default values: exact hosts, a wildcard, rules, open routes, and a second Gateway with a policy.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
  - {name: https, port: 8443, protocol: HTTPS, hostname: "*.corp.example", tls: {certificateRefs: [{name: tls}]},
     allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: https}]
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
# send: GET /cart Host=shop.corp.example sni=shop.corp.example key=web => 200 shop/web
# send: GET /cart Host=shop.corp.example sni=shop.corp.example => 401
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: free-redirect, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform, sectionName: http}]
  hostnames: ["shop.corp.example"]
  rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]
# send: GET /cart Host=shop.corp.example => 302
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules: [{matches: [{path: {value: /v1}}], backendRefs: [{name: api, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: api, namespace: a}
spec:
  targetRef: {kind: HTTPRoute, name: api}
  rules: [{methods: [POST], paths: [/v1*]}]
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: api, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: docs, namespace: a}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["api.corp.example"]
  rules: [{matches: [{path: {value: /docs}}], backendRefs: [{name: docs, port: 80}]}]
# send: POST /v1 Host=api.corp.example key=api => 200 a/api
# send: POST /v1 Host=api.corp.example => 401
# send: GET /v1 Host=api.corp.example => 200 a/api
# send: POST /docs Host=api.corp.example => 200 a/docs
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: apps, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["*.apps.corp.example"]
  rules: [{backendRefs: [{name: apps, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: apps, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: apps}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: apps, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: b}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["admin.apps.corp.example"]
  rules: [{backendRefs: [{name: admin, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: admin, namespace: b}
spec:
  targetRef: {kind: HTTPRoute, name: admin}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: admin, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=x.apps.corp.example key=apps => 200 b/apps
# send: GET / Host=x.apps.corp.example => 401
# send: GET / Host=admin.apps.corp.example key=admin => 200 b/admin
# send: GET / Host=admin.apps.corp.example key=apps => 401
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog, namespace: blog}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["blog.corp.example"]
  rules: [{backendRefs: [{name: blog, port: 80}]}]
# send: GET / Host=blog.corp.example => 200 blog/blog
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: office, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8081, protocol: HTTP, hostname: "*.office.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: office}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: floor, authorino.kuadrant.io/managed-by: authorino}}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wiki, namespace: ops}
spec:
  parentRefs: [{name: office, namespace: platform}]
  hostnames: ["wiki.office.example"]
  rules: [{backendRefs: [{name: wiki, port: 80}]}]
# send: GET / Host=wiki.office.example port=8081 key=floor => 200 ops/wiki
# send: GET / Host=wiki.office.example port=8081 => 401
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: free-solver, namespace: platform}
spec:
  parentRefs: [{name: office, namespace: platform}]
  hostnames: ["wiki.office.example"]
  rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t0ken}}], backendRefs: [{name: free-solver, port: 80}]}]
# send: GET /.well-known/acme-challenge/t0ken Host=wiki.office.example port=8081 => 200 platform/free-solver
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: pay, namespace: ops}
spec:
  parentRefs: [{name: office, namespace: platform}]
  hostnames: ["pay.office.example"]
  rules: [{backendRefs: [{name: pay, port: 80}]}]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: pay, namespace: ops}
spec:
  targetRef: {kind: HTTPRoute, name: pay}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: pay, authorino.kuadrant.io/managed-by: authorino}}}}}
---
# This route joins a protected host, for which 0.2.0 and 0.3.0 write a DENY policy.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: late, namespace: c}
spec:
  parentRefs: [{name: office, namespace: platform}]
  hostnames: ["pay.office.example"]
  rules: [{matches: [{path: {value: /late}}], backendRefs: [{name: late, port: 80}]}]
# send: GET / Host=pay.office.example port=8081 key=pay => 200 ops/pay
# send: GET / Host=pay.office.example port=8081 key=floor => 401
# send: GET /late Host=pay.office.example port=8081 key=floor => 200 c/late
# send: GET /late Host=pay.office.example port=8081 key=pay => 401
