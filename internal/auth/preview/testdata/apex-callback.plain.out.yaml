# shop/apps is warned: Istio matches *.corp.test only with no port or a listener's port in the Host header, so any other port skips the check; set strip_any_host_port on the gateway as in strip-host-port.yaml, or run hostwarden with --auth-gateway-filter
# tenant/x is warned: Istio matches *.pay.corp.test only with no port or a listener's port in the Host header, so any other port skips the check; set strip_any_host_port on the gateway as in strip-host-port.yaml, or run hostwarden with --auth-gateway-filter
# tenant/x is warned: spec.targetRef: Authorino looks host "pay.corp.test" up under "*.pay.corp.test" too, which denies the requests that HTTPRoute shop/apps serves for it on Gateway platform/edge and AuthPolicy shop/apps checks; give that host a route and a policy that name it, or run hostwarden with --auth-gateway-filter
# *.corp.test on platform/edge, by HTTPRoute shop/apps: judged by shop/apps; partly open: false; denied: false
# *.pay.corp.test on platform/edge, by HTTPRoute tenant/x: judged by tenant/x; partly open: false; denied: false
---
policy: "shop/apps"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["*.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test"]}]}]
    hosts: ["*.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"apps"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/apps","hostwarden.io/policy-scheme-digest":"5753a3d5be900a4048ef9d3c21b4fa79"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "apps-d56f6359d240f69e"
  namespace: "shop"
spec:
  authentication: {"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test)(?::[0-9]+)?$\")"}
  hosts: ["*.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/apps"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-apps-edge-f79b0146f5ea6aec"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["*.corp.test","*.corp.test:80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/x"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["*.pay.corp.test"]
  lastGood:
    authScheme:
      authentication: {"everyone":{"anonymous":{}}}
      callbacks: {"c":{"http":{"body":{"selector":"request.headers"},"method":"POST","url":"http://127.0.0.1:9/seen"}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.pay.corp.test"]}]}]
    hosts: ["*.pay.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"x"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"tenant/x","hostwarden.io/policy-scheme-digest":"da9ad48ad892bbe8c3807bdeddab8c20"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "x-2d711642b726b044"
  namespace: "tenant"
spec:
  authentication: {"everyone":{"anonymous":{}}}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+pay\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
  callbacks: {"c":{"http":{"body":{"selector":"request.headers"},"method":"POST","url":"http://127.0.0.1:9/seen"}}}
  hosts: ["*.pay.corp.test"]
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
  rules: [{"to":[{"operation":{"hosts":["*.pay.corp.test","*.pay.corp.test:80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
