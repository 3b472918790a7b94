# The longer match would win team B's refunds for team A.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: refunds
  namespace: team-a
spec:
  parentRefs: [{name: contour, namespace: projectcontour}]
  hostnames: [api.example.com]
  rules:
  - matches: [{path: {type: PathPrefix, value: /v1/orders/refunds}}]
    backendRefs: [{name: refunds, port: 80}]
