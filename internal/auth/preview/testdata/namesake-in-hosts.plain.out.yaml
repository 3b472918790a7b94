# platform/floor is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/b is refused: spec.targetRef: HTTPRoute shop/admin also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/floor covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# tenant/a is refused: spec.targetRef: HTTPRoute shop/admin also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/floor covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# api.corp.test on platform/edge, by HTTPRoute shop/admin: checked, judges [platform/floor]
# api.corp.test on platform/edge, by HTTPRoute tenant/a: denied, judges []
# api.corp.test on platform/edge, by HTTPRoute tenant/b: denied, judges []
---
policy: "platform/floor"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "the policy is valid, and its hosts are its own; AuthPolicy tenant/a asks for host \"api.corp.test\" and is kept from it, since it would judge HTTPRoute shop/admin too"
      reason: "Accepted"
      status: "True"
      type: "Accepted"
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["*.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test"]}]}]
    hosts: ["*.corp.test"]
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
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"platform/floor"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-floor-edge-c2ce59a8eef3dbf1"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["*.corp.test","*.corp.test:80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/b"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute shop/admin also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/floor covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/floor"]
  lastGood:
    authScheme: {"authentication":{"everyone":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/b","/b/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"b"}
  shadows: [{"policy":"platform/floor","route":"HTTPRoute shop/admin","host":"api.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"tenant/b"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-b-edge-7cf6ea0081217dea"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/b","/b/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"tenant/b"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-b-edge--deny-bc6a92c446bb9537"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/b","/b/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/a"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute shop/admin also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/floor covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/floor"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"a"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/a","/a/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"a"}
  shadows: [{"policy":"platform/floor","route":"HTTPRoute shop/admin","host":"api.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"tenant/a"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-a-edge-9937731368dddc42"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/a","/a/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"tenant/a"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-a-edge--deny-e04f6b21be9cc283"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/a","/a/*"],"ports":["80"]}}]}]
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
