# health/probe is warned: HTTPRoute health/probe and HTTPRoute shop/console both have a rule that Envoy knows as "main" on host "api.corp.test", so they cannot be told apart and their requests are denied; rename one of the rules
# api.corp.test on platform/edge, by HTTPRoute shop/console: denied, judges []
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
    -
      message: "HTTPRoute shop/console and HTTPRoute health/probe both have a rule that Envoy knows as \"main\" on host \"api.corp.test\", so they cannot be told apart and their requests are denied; rename one of the rules"
      reason: "FilterNotReady"
      status: "False"
      type: "Enforced"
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
  annotations:
    hostwarden.io/policy: "shop/console"
    hostwarden.io/policy-scheme-digest: "de5ec77c1b15dc6bfd6b211e041d7c05"
    hostwarden.io/shared-hosts: "api.corp.test"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "console-93d8874c8c86f0fc"
  namespace: "shop"
spec:
  authentication:
    console:
      anonymous: {}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/console-93d8874c8c86f0fc"}
                - {"predicate":"request.path.matches(\"^(?:/admin(?:/.*)?)(?:[?#].*)?$\")"}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/console-93d8874c8c86f0fc"}
                  - {"predicate":"request.path.matches(\"^(?:/admin(?:/.*)?)(?:[?#].*)?$\")"}
  hosts: ["api.corp.test","policy/shop/console-93d8874c8c86f0fc"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-console-edge-e52708fa2f32c30b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"shop/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-console-edge--deny-75e12123ca96995f"
  namespace: "platform"
spec:
  action: "DENY"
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
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    -
      message: "HTTPRoute health/probe and HTTPRoute shop/console both have a rule that Envoy knows as \"main\" on host \"api.corp.test\", so they cannot be told apart and their requests are denied; rename one of the rules"
      reason: "FilterNotReady"
      status: "False"
      type: "Enforced"
  hosts: ["api.corp.test"]
  keyedHosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"probe":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/health","/health/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"probe"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"health/probe","hostwarden.io/policy-scheme-digest":"47437f55fdacf50cc69253cfce5b0810"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "probe-ba9c736f19e7f60b"
  namespace: "health"
spec:
  authentication:
    probe:
      anonymous: {}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/health/probe-ba9c736f19e7f60b"}
                - {"predicate":"request.path.matches(\"^(?:/health(?:/.*)?)(?:[?#].*)?$\")"}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/health/probe-ba9c736f19e7f60b"}
                  - {"predicate":"request.path.matches(\"^(?:/health(?:/.*)?)(?:[?#].*)?$\")"}
  hosts: ["policy/health/probe-ba9c736f19e7f60b"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"health/probe"}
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
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"health/probe"}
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
spec: {"authentication":{"www":{"anonymous":{}}},"hosts":["policy/shop/www-7c2ecd07f1556484","www.corp.test"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/www"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-www-edge-b9fa819952f6192f"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["www.corp.test","www.corp.test:*"],"ports":["80"]}}]}]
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
