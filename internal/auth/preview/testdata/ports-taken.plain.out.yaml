# platform/floor is warned: AuthPolicy platform/floor has no room for the hosts or ports of ListenerSet tenant/ports, so it denies them; it takes 256 KiB of rules and 16 ports beside the Gateway's own, so use fewer listeners or rules, or another Gateway
# platform/floor is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# a.payments.corp.test on platform/edge, by HTTPRoute shop/pay: checked, judges [platform/floor]
# b.payments.corp.test on platform/edge, by HTTPRoute shop/pay: checked, judges [platform/floor]
# c.payments.corp.test on platform/edge, by HTTPRoute shop/pay: checked, judges [platform/floor]
# d.payments.corp.test on platform/edge, by HTTPRoute shop/pay: checked, judges [platform/floor]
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
      message: "AuthPolicy platform/floor has no room for the hosts or ports of ListenerSet tenant/ports, so it denies them; it takes 256 KiB of rules and 16 ports beside the Gateway's own, so use fewer listeners or rules, or another Gateway"
      reason: "ListenerUncovered"
      status: "False"
      type: "Enforced"
  hosts: ["*.corp.test","a.payments.corp.test","b.payments.corp.test","c.payments.corp.test","d.payments.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways:
      -
        name: "edge"
        namespace: "platform"
        rules: [{"hosts":["*.corp.test","a.payments.corp.test","b.payments.corp.test","c.payments.corp.test","d.payments.corp.test"]}]
    hosts: ["*.corp.test","a.payments.corp.test","b.payments.corp.test","c.payments.corp.test","d.payments.corp.test"]
    listenerSets: ["shop/ports"]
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
  authentication:
    keys:
      apiKey: {"selector":{"matchLabels":{"group":"staff"}}}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                -
                  predicate: "request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test|a\\\\.payments\\\\.corp\\\\.test|b\\\\.payments\\\\.corp\\\\.test|c\\\\.payments\\\\.corp\\\\.test|d\\\\.payments\\\\.corp\\\\.test)(?::[0-9]+)?$\")"
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  -
                    predicate: "request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test|a\\\\.payments\\\\.corp\\\\.test|b\\\\.payments\\\\.corp\\\\.test|c\\\\.payments\\\\.corp\\\\.test|d\\\\.payments\\\\.corp\\\\.test)(?::[0-9]+)?$\")"
  hosts: ["*.corp.test","a.payments.corp.test","b.payments.corp.test","c.payments.corp.test","d.payments.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"platform/floor"}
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
              - "*.corp.test:8443"
              - "a.payments.corp.test"
              - "a.payments.corp.test:*"
              - "b.payments.corp.test"
              - "b.payments.corp.test:*"
              - "c.payments.corp.test"
              - "c.payments.corp.test:*"
              - "d.payments.corp.test"
              - "d.payments.corp.test:*"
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
  rules:
    -
      to: [{"operation":{"ports":["9000","9001","9002","9003","9004","9005","9006","9007","9008","9009","9010","9011","9012","9013","9014","9015"]}}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations: {"hostwarden.io/gateway":"edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-edge-c5a6e0c887e7912c"
  namespace: "platform"
spec:
  configPatches:
    -
      applyTo: "NETWORK_FILTER"
      match: {"context":"GATEWAY","listener":{"filterChain":{"filter":{"name":"envoy.filters.network.http_connection_manager"}}}}
      patch:
        operation: "MERGE"
        value:
          typed_config: {"@type":"type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager","strip_any_host_port":true}
    -
      applyTo: "HTTP_FILTER"
      match: {"context":"GATEWAY","listener":{"filterChain":{"filter":{"name":"envoy.filters.network.http_connection_manager"}}}}
      patch:
        operation: "INSERT_FIRST"
        value:
          name: "hostwarden.plain-host"
          typed_config:
            @type: "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC"
            rules:
              action: "ALLOW"
              policies:
                plain-host:
                  permissions:
                    -
                      header: {"name":":authority","string_match":{"safe_regex":{"regex":"^(?:(?:[A-Za-z0-9_-]+\\.)*[A-Za-z0-9_-]+\\.?|\\[[0-9A-Fa-f:.]+\\])$"}}}
                  principals: [{"any":true}]
  workloadSelector: {"labels":{"gateway.networking.k8s.io/gateway-name":"edge"}}
