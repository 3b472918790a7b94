# platform/floor is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/a is warned: HTTPRoute tenant/a and HTTPRoute shop/admin both have a rule that Envoy knows as "default" on host "api.corp.test", so they cannot be told apart and their requests are denied; rename one of the rules
# tenant/a is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# api.corp.test on platform/edge, by HTTPRoute shop/admin: denied, judges []
# api.corp.test on platform/edge, by HTTPRoute tenant/a: denied, judges []
# api.corp.test on platform/edge, by HTTPRoute tenant/b: anonymous, judges [tenant/b]
---
policy: "platform/floor"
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
            - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/floor-a3e1f4935b0919b3"}]}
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
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/floor-a3e1f4935b0919b3"}]}
  hosts: ["*.corp.test","policy/platform/floor-a3e1f4935b0919b3"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"platform/floor"}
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
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"everyone":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/b","/b/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"b"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/policy: "tenant/b"
    hostwarden.io/policy-scheme-digest: "cab386fefc0c02a8daf702527ee4a3cd"
    hostwarden.io/shared-hosts: "api.corp.test"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "b-3e23e8160039594a"
  namespace: "tenant"
spec:
  authentication:
    everyone:
      anonymous: {}
      when: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/b-3e23e8160039594a"}]}]}]
  authorization:
    hostwarden-guard:
      patternMatching: {"patterns":[{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/b-3e23e8160039594a"}]}]}]}
  hosts: ["api.corp.test","policy/tenant/b-3e23e8160039594a"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"tenant/b"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-b-edge-7cf6ea0081217dea"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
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
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    -
      message: "HTTPRoute tenant/a and HTTPRoute shop/admin both have a rule that Envoy knows as \"default\" on host \"api.corp.test\", so they cannot be told apart and their requests are denied; rename one of the rules"
      reason: "FilterNotReady"
      status: "False"
      type: "Enforced"
  hosts: ["api.corp.test"]
  keyedHosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"a"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/a","/a/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"a"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"tenant/a","hostwarden.io/policy-scheme-digest":"b0c33ac500f86a7efbc5a93abaf8ebfd"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "a-ca978112ca1bbdca"
  namespace: "tenant"
spec:
  authentication:
    keys:
      apiKey: {"selector":{"matchLabels":{"group":"a"}}}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/a-ca978112ca1bbdca"}
                - {"predicate":"request.path.matches(\"^(?:/a(?:/.*)?)(?:[?#].*)?$\")"}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/a-ca978112ca1bbdca"}
                  - {"predicate":"request.path.matches(\"^(?:/a(?:/.*)?)(?:[?#].*)?$\")"}
  hosts: ["policy/tenant/a-ca978112ca1bbdca"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"tenant/a"}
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
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"tenant/a"}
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
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.test","route":{"name":"tenant.b.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/tenant/b-3e23e8160039594a"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
