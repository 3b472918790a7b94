# shop/pay is warned: Istio does not deploy Gateway platform/edge, and checks its requests only if its pods have the label gateway.networking.k8s.io/gateway-name=edge; once they have, annotate the Gateway with hostwarden.io/pods-labelled=true
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: open, judges []
---
policy: "shop/pay"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    -
      message: "Istio does not deploy Gateway platform/edge, and checks its requests only if its pods have the label gateway.networking.k8s.io/gateway-name=edge; once they have, annotate the Gateway with hostwarden.io/pods-labelled=true"
      reason: "GatewayUnsupported"
      status: "False"
      type: "Enforced"
  hosts: ["pay.corp.test"]
  lastGood:
    authScheme: {"authentication":{"staff":{"jwt":{"issuerUrl":"https://sso.corp.test"}}}}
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
spec: {"authentication":{"staff":{"jwt":{"issuerUrl":"https://sso.corp.test"}}},"hosts":["pay.corp.test"]}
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
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
