apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: toystore}
spec:
  parentRefs: [{name: public, namespace: edge}]
  hostnames: [v2.toystore.example]
