# shop/pay is refused: spec.authScheme.authorization["verified"].patternMatching.patterns[0].all[0].value: is no string, and Authorino would stop loading every team's AuthConfigs; put it in quotes
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: denied, judges []
---
policy: "shop/pay"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.authScheme.authorization[\"verified\"].patternMatching.patterns[0].all[0].value: is no string, and Authorino would stop loading every team's AuthConfigs; put it in quotes"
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
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"shop/pay","hostwarden.io/unsent":"true"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-pay-edge--deny-1a15d044dd2c0619"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
