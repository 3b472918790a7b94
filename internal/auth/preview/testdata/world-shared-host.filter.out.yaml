# api.corp.test on platform/edge, by HTTPRoute health/probe: anonymous, judges [health/probe]
# api.corp.test on platform/edge, by HTTPRoute shop/api: anonymous, judges [shop/api]
# api.corp.test on platform/edge, by HTTPRoute admin/console: anonymous, judges [admin/console]
# api.corp.test on platform/edge, by HTTPRoute shop/tomorrow: anonymous, judges [platform/edge]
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
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test)(?::[0-9]+)?$\")"}
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/edge-a1cb100f57e971ca"}]}
  hosts: ["*.corp.test","policy/platform/edge-a1cb100f57e971ca"]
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
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"probe":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/health","/health/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"probe"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/policy: "health/probe"
    hostwarden.io/policy-scheme-digest: "47437f55fdacf50cc69253cfce5b0810"
    hostwarden.io/shared-hosts: "api.corp.test"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "probe-ba9c736f19e7f60b"
  namespace: "health"
spec:
  authentication:
    probe:
      anonymous: {}
      when: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/health/probe-ba9c736f19e7f60b"}]}]}]
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/health/probe-ba9c736f19e7f60b"}]}]}]
  hosts: ["api.corp.test","policy/health/probe-ba9c736f19e7f60b"]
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
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"],"ports":["80","443"]}}]}]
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
  keyedHosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"api":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/v1","/v1/*"]}]}]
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
spec: {"authentication":{"api":{"anonymous":{}}},"hosts":["policy/shop/api-14c2529eb4498c5d"]}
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
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1","/v1/*"],"ports":["80","443"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "admin/console"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["api.corp.test"]
  keyedHosts: ["api.corp.test"]
  lastGood:
    authScheme: {"authentication":{"console":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/admin","/admin/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"console"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"admin/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "console-93d8874c8c86f0fc"
  namespace: "admin"
spec: {"authentication":{"console":{"anonymous":{}}},"hosts":["policy/admin/console-93d8874c8c86f0fc"]}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"admin/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-console-edge-82561fae03dd596b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"],"ports":["80","443"]}}]}]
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
        routeConfiguration: {"vhost":{"domainName":"api.corp.test","route":{"name":"admin.console.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/admin/console-93d8874c8c86f0fc"}}
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.test","route":{"name":"health.probe.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/health/probe-ba9c736f19e7f60b"}}
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.test","route":{"name":"shop.api.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/shop/api-14c2529eb4498c5d"}}
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.test","route":{"name":"shop.tomorrow.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/platform/edge-a1cb100f57e971ca"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
