# tenant/a is refused: spec.authScheme.authentication["k"].apiKey.allNamespaces: reads other teams' Secrets, which the scheme could then send anywhere; remove it and keep the Secrets in namespace tenant, or have that added to --platform-namespaces
# a.corp.test on platform/edge, by HTTPRoute tenant/a: denied, judges []
---
policy: "tenant/a"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.authScheme.authentication[\"k\"].apiKey.allNamespaces: reads other teams' Secrets, which the scheme could then send anywhere; remove it and keep the Secrets in namespace tenant, or have that added to --platform-namespaces"
      reason: "Invalid"
      status: "False"
      type: "Accepted"
    -
      message: "nothing is checked until the policy is accepted; what its spec covers beyond that is denied"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"tenant/a","hostwarden.io/unsent":"true"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-a-edge--deny-e04f6b21be9cc283"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["a.corp.test","a.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
