# Admitted: another Contour serves this class, so the host is free there.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: storefront-admin
  namespace: team-b
spec:
  ingressClassName: internal
  virtualhost:
    fqdn: shop.example.com
  routes:
  - services:
    - {name: storefront-admin, port: 80}
