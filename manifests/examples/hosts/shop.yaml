# Team A's shop, the first to ask for its host.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: shop
  namespace: team-a
spec:
  ingressClassName: public
  virtualhost:
    fqdn: shop.example.com
  routes:
  - services:
    - {name: shop, port: 80}
