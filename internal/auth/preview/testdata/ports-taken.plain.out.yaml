# platform/floor is warned: Istio matches *.corp.test only with no port or a listener's port in the Host header, so any other port skips the check; set strip_any_host_port on the gateway as in strip-host-port.yaml, or run hostwarden with --auth-gateway-filter
# platform/floor is warned: AuthPolicy platform/floor has no room for the hosts or ports of ListenerSet shop/ports, so it denies them; it takes 256 KiB of rules and 16 ports beside the Gateway's own, so use fewer listeners or rules, or another Gateway
# a.payments.corp.test on platform/edge, by HTTPRoute shop/pay: judged by platform/floor; partly open: false; denied: true
# b.payments.corp.test on platform/edge, by HTTPRoute shop/pay: judged by platform/floor; partly open: false; denied: true
# c.payments.corp.test on platform/edge, by HTTPRoute shop/pay: judged by platform/floor; partly open: false; denied: true
# d.payments.corp.test on platform/edge, by HTTPRoute shop/pay: judged by platform/floor; partly open: false; denied: true
---
policy: "platform/floor"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    -
      message: "AuthPolicy platform/floor has no room for the hosts or ports of ListenerSet shop/ports, so it denies them; it takes 256 KiB of rules and 16 ports beside the Gateway's own, so use fewer listeners or rules, or another Gateway"
      reason: "ListenerUncovered"
      status: "False"
      type: "Enforced"
  hosts: ["*.corp.test","t.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test","t.corp.test"]}]}]
    hosts: ["*.corp.test","t.corp.test"]
    listenerSets: ["tenant/ports"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"platform/floor","hostwarden.io/policy-scheme-digest":"9c8230850aca7e7417ca5ba11c41dc53"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "floor-a3e1f4935b0919b3"
  namespace: "platform"
spec:
  authentication: {"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test|t\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
  hosts: ["*.corp.test","t.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations:
    hostwarden.io/gateway: "edge"
    hostwarden.io/listener-ports: "80,9000,9001,9002,9003,9004,9005,9006,9007,9008,9009,9010,9011,9012,9013,9014,9015"
    hostwarden.io/policy: "platform/floor"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-floor-edge-c2ce59a8eef3dbf1"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules:
    -
      to:
        -
          operation:
            hosts:
              - "*.corp.test"
              - "*.corp.test:80"
              - "*.corp.test:9000"
              - "*.corp.test:9001"
              - "*.corp.test:9002"
              - "*.corp.test:9003"
              - "*.corp.test:9004"
              - "*.corp.test:9005"
              - "*.corp.test:9006"
              - "*.corp.test:9007"
              - "*.corp.test:9008"
              - "*.corp.test:9009"
              - "*.corp.test:9010"
              - "*.corp.test:9011"
              - "*.corp.test:9012"
              - "*.corp.test:9013"
              - "*.corp.test:9014"
              - "*.corp.test:9015"
              - "t.corp.test"
              - "t.corp.test:*"
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"platform/floor","hostwarden.io/uncovered":"*"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-floor-edge--deny-6f93709decba43ea"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"ports":["8443"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
