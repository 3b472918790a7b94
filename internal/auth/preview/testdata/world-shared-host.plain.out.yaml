# health/probe is refused: spec.targetRef: HTTPRoute shop/api also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# shop/api is refused: spec.targetRef: HTTPRoute health/probe also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# admin/console is refused: spec.targetRef: HTTPRoute health/probe also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# api.corp.test on platform/edge, by HTTPRoute health/probe: denied, judges []
# api.corp.test on platform/edge, by HTTPRoute shop/api: denied, judges []
# api.corp.test on platform/edge, by HTTPRoute admin/console: denied, judges []
# api.corp.test on platform/edge, by HTTPRoute shop/tomorrow: anonymous, judges [platform/edge]
---
policy: "platform/edge"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "the policy is valid, and its hosts are its own; AuthPolicy admin/console asks for host \"api.corp.test\" and is kept from it, since it would judge HTTPRoute health/probe too"
      reason: "Accepted"
      status: "True"
      type: "Accepted"
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["*.corp.test"]
  lastGood:
    authScheme: {"authentication":{"edge":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test"]}]}]
    hosts: ["*.corp.test"]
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
                - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test)(?::[0-9]+)?$\")"}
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
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"platform/edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-edge-edge-d0725bdeaee70e6a"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["*.corp.test","*.corp.test:443","*.corp.test:80"]}}]}]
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
      message: "spec.targetRef: HTTPRoute shop/api also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/edge"]
  lastGood:
    authScheme: {"authentication":{"probe":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/health","/health/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"probe"}
  shadows: [{"policy":"platform/edge","route":"HTTPRoute shop/api","host":"api.corp.test"}]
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
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"],"ports":["80","443"]}}]}]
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
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"],"ports":["443","80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "shop/api"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute health/probe also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/edge"]
  lastGood:
    authScheme: {"authentication":{"api":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/v1","/v1/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"api"}
  shadows: [{"policy":"platform/edge","route":"HTTPRoute health/probe","host":"api.corp.test"}]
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
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1","/v1/*"],"ports":["80","443"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"shop/api"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-api-edge--deny-9fabc954a4435428"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1","/v1/*"],"ports":["443","80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "admin/console"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute health/probe also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/edge"]
  lastGood:
    authScheme: {"authentication":{"console":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/admin","/admin/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"console"}
  shadows: [{"policy":"platform/edge","route":"HTTPRoute health/probe","host":"api.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"admin/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-console-edge-82561fae03dd596b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"],"ports":["80","443"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"admin/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-console-edge--deny-0540bcbbfee4721e"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"],"ports":["443","80"]}}]}]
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
