# The recipe "HTTP-01 under a Gateway's policy".
# recipe: Set up
# recipe: HTTP-01 under a Gateway's policy
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: solver, namespace: shop}
spec:
  parentRefs: [{name: shared, namespace: platform}]
  hostnames: [shop.corp.example]
  rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/t0ken}}], backendRefs: [{name: solver, port: 80}]}]
# send: GET /.well-known/acme-challenge/t0ken Host=shop.corp.example port=80 => 200 shop/solver
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key={token} => 200 shop/web
