# platform/edge is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop/web is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop.corp.test on platform/edge, by HTTPRoute shop/web: checked, judges [shop/web]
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
  hosts: ["blog.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["blog.corp.test","shop.corp.test"]}]}]
    hosts: ["blog.corp.test","shop.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/former-hosts":"shop.corp.test","hostwarden.io/policy":"platform/edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "edge-a1cb100f57e971ca"
  namespace: "platform"
spec: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}},"hosts":["blog.corp.test"]}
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
  rules: [{"to":[{"operation":{"hosts":["blog.corp.test","blog.corp.test:*","shop.corp.test","shop.corp.test:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "shop/web"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["shop.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["shop.corp.test"]}]}]
    hosts: ["shop.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"web"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/web"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "web-4b5e57f6eb2f42b9"
  namespace: "shop"
spec: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}},"hosts":["shop.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/web"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-web-edge-2876fdba9c71e1e0"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["shop.corp.test","shop.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
