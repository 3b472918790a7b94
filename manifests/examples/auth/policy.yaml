# Asks for an API key on all that the route matches. It names no host: those come from the route.
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata:
  name: toystore
  namespace: toystore
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: HTTPRoute, name: toystore}
  authScheme:
    authentication:
      keys:
        apiKey:
          selector:
            matchLabels: {app: toystore, authorino.kuadrant.io/managed-by: authorino}
