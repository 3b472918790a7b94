apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: left}
spec: {ingressClassName: public, virtualhost: {fqdn: right.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: right}
spec: {ingressClassName: public, virtualhost: {fqdn: left.example}}
