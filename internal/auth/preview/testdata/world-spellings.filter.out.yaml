# api.corp.test on platform/edge, by HTTPRoute shop/api: anonymous, judges [shop/api]
# www.corp.test on platform/edge, by HTTPRoute shop/www: anonymous, judges [platform/edge]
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
  hosts: ["*.corp.test","*.other.test"]
  lastGood:
    authScheme: {"authentication":{"edge":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test","*.other.test"]}]}]
    hosts: ["*.corp.test","*.other.test"]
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
                - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test|(?:[a-z0-9_-]+\\\\.)+other\\\\.test)(?::[0-9]+)?$\")"}
            - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/edge-a1cb100f57e971ca"}]}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test|(?:[a-z0-9_-]+\\\\.)+other\\\\.test)(?::[0-9]+)?$\")"}
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/edge-a1cb100f57e971ca"}]}
  hosts: ["*.corp.test","*.other.test","policy/platform/edge-a1cb100f57e971ca"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"platform/edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-edge-edge-d0725bdeaee70e6a"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["*.corp.test","*.corp.test:80","*.other.test","*.other.test:80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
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
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"api"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/api","hostwarden.io/policy-scheme-digest":"44f67485504cca80f1ea862e3dbfb4a2"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "api-14c2529eb4498c5d"
  namespace: "shop"
spec:
  authentication:
    api:
      anonymous: {}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                - {"predicate":"request.host.matches(\"^(?:api\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
            - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/api-14c2529eb4498c5d"}]}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:api\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/api-14c2529eb4498c5d"}]}
  hosts: ["api.corp.test","policy/shop/api-14c2529eb4498c5d"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/api"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-api-edge-bac565868389dfcc"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"ports":["80"]}}]}]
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
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
