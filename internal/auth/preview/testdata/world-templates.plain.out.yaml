# shop/api is warned: spec.rules[0].paths: the target serves other paths too, and a backend may read one with //, %2F, ;x or other case as one of these; set Istio's meshConfig.pathNormalization to DECODE_AND_MERGE_SLASHES for the first two, or check everything and list exceptions in notPaths
# shop/www is refused: spec.rules[0].paths[0]: "/a//{*}" is a template with an empty segment, which Istio refuses; remove one of the slashes
# api.corp.test on platform/edge, by HTTPRoute shop/api: partly open, judges [shop/api]
# www.corp.test on platform/edge, by HTTPRoute shop/www: denied, judges []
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
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/admin/{**}","/v1/toys/{*}/parts"]}]}]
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
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin/*","/v1/toys/{*}/parts"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "shop/www"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.rules[0].paths[0]: \"/a//{*}\" is a template with an empty segment, which Istio refuses; remove one of the slashes"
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
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"shop/www","hostwarden.io/unsent":"true"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-www-edge--deny-7513f1184e80265a"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["www.corp.test","www.corp.test:*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
