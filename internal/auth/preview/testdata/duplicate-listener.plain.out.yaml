# shop/pay is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/ghost is warned: spec.targetRef: no Gateway admits HTTPRoute tenant/ghost; check its parentRefs and hostnames, the listeners' allowedRoutes, and that no more specific listener has its hosts
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: checked, judges [shop/pay]
---
policy: "shop/pay"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["pay.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["pay.corp.test"]}]}]
    hosts: ["pay.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"pay"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/pay"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "pay-9350872d712a127c"
  namespace: "shop"
spec: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}},"hosts":["pay.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/pay"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-pay-edge-32db648ffd65301b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/ghost"
status:
  conditions:
    -
      message: "spec.targetRef: no Gateway admits HTTPRoute tenant/ghost; check its parentRefs and hostnames, the listeners' allowedRoutes, and that no more specific listener has its hosts"
      reason: "TargetNotAttached"
      status: "False"
      type: "Accepted"
    - {"type":"Enforced","status":"False","reason":"NotAccepted","message":"nothing is checked until the policy is accepted"}
