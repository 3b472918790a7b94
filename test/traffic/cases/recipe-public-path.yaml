# The recipe "A public path", beside a protected route and then under a Gateway's policy too.
# recipe: Set up
# recipe: Protect a route
# recipe: A public path
# send: GET /health Host=shop.corp.example sni=shop.corp.example port=443 => 200 shop/web
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET /health/../cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET //admin/health Host=shop.corp.example sni=shop.corp.example port=443 => 40[013]
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key=shop => 200 shop/web
# STEP
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: floor, namespace: platform}
spec:
  targetRef: {kind: Gateway, name: shared}
  authScheme: {authentication: {staff: {jwt: {issuerUrl: "https://sso.corp.example"}}}}
# send: GET /health Host=shop.corp.example sni=shop.corp.example port=443 => 200 shop/web
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key={token} => 401
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key=shop => 200 shop/web
