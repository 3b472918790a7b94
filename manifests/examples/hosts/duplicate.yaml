# Refused: without hostwarden this would take team A's shop offline.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: storefront
  namespace: team-b
spec:
  ingressClassName: public
  virtualhost:
    fqdn: shop.example.com
  routes:
  - services:
    - {name: storefront, port: 80}
