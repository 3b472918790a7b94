# The recipe "A floor for every team". A team may bring the company's issuer, and no API key that it has made up.
# recipe: Set up
# recipe: A floor for every team
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 => 401
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key={token} => 200 shop/web
# STEP
# refused: takes only JWTs from
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: web, namespace: shop}
spec:
  targetRef: {kind: HTTPRoute, name: web}
  authScheme:
    authentication: {keys: {apiKey: {selector: {matchLabels: {key: made-up, authorino.kuadrant.io/managed-by: authorino}}}}}
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 key=made-up => 401
---
# STEP
# recipe: A login redirect
# send: GET /cart Host=shop.corp.example sni=shop.corp.example port=443 Cookie=token={token} => 200 shop/web
