# shop/pay is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/x is refused: spec.targetRef: host "pay.corp.test" is held by AuthPolicy shop/pay, and Authorino allows one scheme a host; give every rule hosts other than this one, or remove it there first
# pay.corp.test on platform/edge, by HTTPRoute tenant/x: denied, judges []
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
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"ports":["443"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/x"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: host \"pay.corp.test\" is held by AuthPolicy shop/pay, and Authorino allows one scheme a host; give every rule hosts other than this one, or remove it there first"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for pay.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["shop/pay"]
  lastGood:
    authScheme: {"authentication":{"everyone":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["pay.corp.test"],"paths":["/nothing","/nothing/*"]}]}]
    hosts: ["pay.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"x"}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"tenant/x"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-x-edge-85eca8e0bdc71a66"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"paths":["/nothing","/nothing/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"pay.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"tenant/x"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-x-edge--deny-08bbf3a7d77ff8cc"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"paths":["/nothing","/nothing/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
