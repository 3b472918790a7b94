# platform/edge is warned: AuthPolicy platform/edge has no room for the hosts or ports of ListenerSet shop/many-ports, so it denies them; it takes 256 KiB of rules and 16 ports beside the Gateway's own, so use fewer listeners or rules, or another Gateway
# many.shop.test on platform/edge, by HTTPRoute shop/shop: denied, judges []
# www.blog.test on platform/edge, by HTTPRoute blog/blog: anonymous, judges [platform/edge]
# www.corp.test on platform/edge, by HTTPRoute platform/corp: anonymous, judges [platform/edge]
# www.shop.test on platform/edge, by HTTPRoute shop/shop: denied, judges []
---
policy: "platform/edge"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    -
      message: "AuthPolicy platform/edge has no room for the hosts or ports of ListenerSet shop/many-ports, so it denies them; it takes 256 KiB of rules and 16 ports beside the Gateway's own, so use fewer listeners or rules, or another Gateway"
      reason: "ListenerUncovered"
      status: "False"
      type: "Enforced"
  hosts: ["*.blog.test","*.corp.test"]
  lastGood:
    authScheme: {"authentication":{"edge":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.blog.test","*.corp.test"]}]}]
    hosts: ["*.blog.test","*.corp.test"]
    listenerSets: ["blog/blog","shop/any-host"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"platform/edge","hostwarden.io/policy-scheme-digest":"5537a542c0ececb2b5c3436f9b57c2f7"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "edge-a1cb100f57e971ca"
  namespace: "platform"
spec:
  authentication:
    edge:
      anonymous: {}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+blog\\\\.test|(?:[a-z0-9_-]+\\\\.)+corp\\\\.test)(?::[0-9]+)?$\")"}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+blog\\\\.test|(?:[a-z0-9_-]+\\\\.)+corp\\\\.test)(?::[0-9]+)?$\")"}
  hosts: ["*.blog.test","*.corp.test"]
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
  rules:
    -
      to:
        -
          operation: {"hosts":["*.blog.test","*.blog.test:80","*.blog.test:8080","*.corp.test","*.corp.test:80","*.corp.test:8080"],"ports":["80","8080"]}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"platform/edge","hostwarden.io/uncovered":"*"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-edge-edge--deny-3f1b8eb37348b2d8"
  namespace: "platform"
spec:
  action: "DENY"
  rules:
    -
      to:
        -
          operation:
            hosts: ["*"]
            notHosts: ["*.blog.test","*.blog.test:80","*.blog.test:8080","*.corp.test","*.corp.test:80","*.corp.test:8080"]
            ports: ["80"]
    -
      to:
        -
          operation: {"ports":["9001","9002","9003","9004","9005","9006","9007","9008","9009","9010","9011","9012","9013","9014","9015","9016","9017"]}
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
