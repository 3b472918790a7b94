# *.apps.corp.test on platform/edge, by HTTPRoute shop/apps: anonymous, judges [shop/apps]
# admin.apps.corp.test on tenant/own, by HTTPRoute tenant/site: anonymous, judges [tenant/own]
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
  hosts: ["*.apps.corp.test"]
  lastGood:
    authScheme: {"authentication":{"apps":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.apps.corp.test"]}]}]
    hosts: ["*.apps.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"apps"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/apps","hostwarden.io/policy-scheme-digest":"6fe21bdb86da6a812155b6cd342da184"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "apps-d56f6359d240f69e"
  namespace: "shop"
spec:
  authentication:
    apps:
      anonymous: {}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+apps\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
            - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/apps-d56f6359d240f69e"}]}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+apps\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/apps-d56f6359d240f69e"}]}
  hosts: ["*.apps.corp.test","policy/shop/apps-d56f6359d240f69e"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/apps"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-apps-edge-f79b0146f5ea6aec"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["*.apps.corp.test","*.apps.corp.test:80"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/own"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"own","namespace":"tenant"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["admin.apps.corp.test"]
  lastGood:
    authScheme: {"authentication":{"own":{"anonymous":{}}}}
    gateways: [{"namespace":"tenant","name":"own","rules":[{"hosts":["admin.apps.corp.test"]}]}]
    hosts: ["admin.apps.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"own"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/policy: "tenant/own"
    hostwarden.io/policy-scheme-digest: "c2abab0dd3c67584e157c4288df7fe73"
    hostwarden.io/shared-hosts: "admin.apps.corp.test"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "own-5b3975651c3cab92"
  namespace: "tenant"
spec:
  authentication:
    own:
      anonymous: {}
      when: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/own-5b3975651c3cab92"}]}]}]
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/own-5b3975651c3cab92"}]}]}]
  hosts: ["admin.apps.corp.test","policy/tenant/own-5b3975651c3cab92"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"own","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"tenant/own"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-own-own-cadb85df6e0c2ddc"
  namespace: "tenant"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["admin.apps.corp.test","admin.apps.corp.test:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"own"}]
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
        routeConfiguration: {"vhost":{"domainName":"*.apps.corp.test","route":{"name":"shop.apps.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/shop/apps-d56f6359d240f69e"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations: {"hostwarden.io/gateway":"own"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-own-00113e93ea2dc688"
  namespace: "tenant"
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
        routeConfiguration: {"vhost":{"domainName":"admin.apps.corp.test","route":{"name":"tenant.site.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/tenant/own-5b3975651c3cab92"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"own"}]
