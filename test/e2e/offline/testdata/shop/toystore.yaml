apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: toystore}
spec:
  parentRefs: [{name: public, namespace: edge}]
  hostnames: [api.toystore.example]
---
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata: {name: toystore}
spec:
  targetRef: {kind: HTTPRoute, name: toystore}
  rules:
  - {hosts: [api.toystore.example], methods: [DELETE]}
  - {methods: [GET], paths: ["/toy*"]}
  authScheme:
    authentication:
      sso: {jwt: {issuerUrl: "https://me:hunter2@sso.toystore.example/"}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: web}
spec: {ingressClassName: public, virtualhost: {fqdn: www.toystore.example}}
---
apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata: {name: staff}
spec: {ingressClassName: internal, virtualhost: {fqdn: www.toystore.example}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
