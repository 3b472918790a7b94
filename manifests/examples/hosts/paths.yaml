# Teams A and B split api.example.com. Team B has /v1/orders, and team A the rest.
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata:
  name: api
spec:
  domain: api.example.com
  namespaces: [team-a]
---
apiVersion: hostwarden.io/v1alpha1
kind: DomainGrant
metadata:
  name: api-orders
spec:
  domain: api.example.com
  namespaces: [team-b]
  paths: [/v1/orders]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: orders
  namespace: team-b
spec:
  parentRefs: [{name: contour, namespace: projectcontour}]
  hostnames: [api.example.com]
  rules:
  - matches: [{path: {type: PathPrefix, value: /v1/orders}}]
    backendRefs: [{name: orders, port: 80}]
