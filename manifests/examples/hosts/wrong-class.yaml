# Refused: no Contour serves the misspelt class.
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  name: blog
  namespace: team-b
spec:
  ingressClassName: pubilc
  virtualhost:
    fqdn: blog.example.com
  routes:
  - services:
    - {name: blog, port: 80}
