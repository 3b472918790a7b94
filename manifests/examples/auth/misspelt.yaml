# Refused: the AuthConfig CRD would drop "authorisation", and every key would open the admin pages.
apiVersion: hostwarden.io/v1alpha1
kind: AuthPolicy
metadata:
  name: admin
  namespace: gateways
spec:
  targetRef: {group: gateway.networking.k8s.io, kind: Gateway, name: public}
  rules:
  - hosts: [admin.toystore.com]
  authScheme:
    authentication:
      keys:
        apiKey:
          selector:
            matchLabels: {app: toystore, authorino.kuadrant.io/managed-by: authorino}
    authorisation:
      admins:
        patternMatching:
          patterns:
          - {selector: auth.identity.metadata.labels.role, operator: eq, value: admin}
