# health/probe is refused: spec.targetRef: host "api.corp.test" is held by AuthPolicy shop/console, and Authorino allows one scheme a host; give every rule hosts other than this one, or remove it there first
# api.corp.test on platform/edge, by HTTPRoute shop/console: anonymous, judges [shop/console]
# api.corp.test on platform/edge, by HTTPRoute health/probe: denied, judges []
# www.corp.test on platform/edge, by HTTPRoute shop/www: anonymous, judges [shop/www]
---
policy: "shop/console"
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
    authScheme: {"authentication":{"console":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/admin","/admin/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"console"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "console-93d8874c8c86f0fc"
  namespace: "shop"
spec: {"authentication":{"console":{"anonymous":{}}},"hosts":["api.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-console-edge-e52708fa2f32c30b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "health/probe"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: host \"api.corp.test\" is held by AuthPolicy shop/console, and Authorino allows one scheme a host; give every rule hosts other than this one, or remove it there first"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["shop/console"]
  lastGood:
    authScheme: {"authentication":{"probe":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/health","/health/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"probe"}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"health/probe"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "health-probe-edge-390dd75022830a30"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"health/probe"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "health-probe-edge--deny-4e7adbfd6fa7afb9"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "shop/www"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["www.corp.test"]
  lastGood:
    authScheme: {"authentication":{"www":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["www.corp.test"]}]}]
    hosts: ["www.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"www"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/www"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "www-7c2ecd07f1556484"
  namespace: "shop"
spec: {"authentication":{"www":{"anonymous":{}}},"hosts":["www.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/www"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-www-edge-b9fa819952f6192f"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["www.corp.test","www.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
