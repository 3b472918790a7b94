# api.corp.test on platform/edge, by HTTPRoute shop/api: anonymous, judges [shop/api]
---
policy: "shop/api"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"api":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"api"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/api"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "api-14c2529eb4498c5d"
  namespace: "shop"
spec: {"authentication":{"api":{"anonymous":{}}},"hosts":["api.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/api"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-api-edge-bac565868389dfcc"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
