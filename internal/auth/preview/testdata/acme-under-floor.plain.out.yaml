# platform/edge is warned: HTTPRoute platform/cm-acme-http-solver-x answers ACME challenges, which come without credentials, so no certificate will be issued; add notPaths: [/.well-known/acme-challenge/*] to the rules, or keep them to port 443
# pay.corp.test on platform/edge, by HTTPRoute platform/cm-acme-http-solver-x: checked, judges [platform/edge]
---
policy: "platform/edge"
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
    authScheme: {"authentication":{"staff":{"jwt":{"issuerUrl":"https://sso.corp.test"}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["pay.corp.test"]}]}]
    hosts: ["pay.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"platform/edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "edge-a1cb100f57e971ca"
  namespace: "platform"
spec: {"authentication":{"staff":{"jwt":{"issuerUrl":"https://sso.corp.test"}}},"hosts":["pay.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"platform/edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-edge-edge-d0725bdeaee70e6a"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
