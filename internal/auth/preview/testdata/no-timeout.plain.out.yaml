# a.corp.test on platform/edge, by HTTPRoute tenant/a: judged by tenant/a; partly open: false; denied: false
---
policy: "tenant/a"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["a.corp.test"]
  lastGood:
    authScheme: {"authentication":{"j":{"jwt":{"issuerUrl":"http://127.0.0.1:9","timeout":0}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["a.corp.test"]}]}]
    hosts: ["a.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"a"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"tenant/a"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "a-ca978112ca1bbdca"
  namespace: "tenant"
spec: {"authentication":{"j":{"jwt":{"issuerUrl":"http://127.0.0.1:9","timeout":0}}},"hosts":["a.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"tenant/a"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-a-edge-9937731368dddc42"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["a.corp.test","a.corp.test:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
