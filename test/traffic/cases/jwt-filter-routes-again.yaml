# A request with no route skips the check. Istio's JWT filter then adds the header that a protected route matches.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: shared, namespace: platform}
spec:
  gatewayClassName: istio
  listeners:
  - {name: http, port: 8080, protocol: HTTP, hostname: "*.corp.example", allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: security.istio.io/v1
kind: RequestAuthentication
metadata: {name: sso, namespace: platform}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: shared}]
  jwtRules:
  - issuer: test
    jwks: '{"keys":[{"kty":"oct","alg":"HS256","k":"MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY"}]}'
    fromHeaders: [{name: x-jwt}]
    outputClaimToHeaders: [{header: x-role, claim: role}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: beta, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: ["shop.corp.example"]
  rules:
  - {matches: [{headers: [{name: x-role, value: beta}]}], backendRefs: [{name: beta, port: 80}]}
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: beta, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: beta}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: shop-beta, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET / Host=shop.corp.example x-role=beta => 401
# send: GET / Host=shop.corp.example x-jwt={jwt} => 40[13]
