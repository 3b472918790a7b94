# shop/apps is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# *.corp.test on platform/edge, by HTTPRoute shop/apps: checked, judges [shop/apps]
# www.corp.test on platform/edge, by HTTPRoute tenant/www: anonymous, judges [tenant/www]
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
  hosts: ["*.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test"]}]}]
    hosts: ["*.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"apps"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/apps","hostwarden.io/policy-scheme-digest":"9c8230850aca7e7417ca5ba11c41dc53"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "apps-d56f6359d240f69e"
  namespace: "shop"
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
                  - {"predicate":"request.host.matches(\"^(?:(?:[a-z0-9_-]+\\\\.)+corp\\\\.test)(?::[0-9]+)?$\")"}
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/apps-d56f6359d240f69e"}]}
  hosts: ["*.corp.test","policy/shop/apps-d56f6359d240f69e"]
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
  rules: [{"to":[{"operation":{"hosts":["*.corp.test","*.corp.test:80"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/www"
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
    authScheme: {"authentication":{"everyone":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["www.corp.test"]}]}]
    hosts: ["www.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"www"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/policy: "tenant/www"
    hostwarden.io/policy-scheme-digest: "cab386fefc0c02a8daf702527ee4a3cd"
    hostwarden.io/shared-hosts: "www.corp.test"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "www-7c2ecd07f1556484"
  namespace: "tenant"
spec:
  authentication:
    everyone:
      anonymous: {}
      when: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/www-7c2ecd07f1556484"}]}]}]
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/www-7c2ecd07f1556484"}]}]}]
  hosts: ["policy/tenant/www-7c2ecd07f1556484","www.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"tenant/www"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-www-edge-590dbbe595855323"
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
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"*.corp.test","route":{"name":"shop.apps.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/shop/apps-d56f6359d240f69e"}}
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"www.corp.test","route":{"name":"tenant.www.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/tenant/www-7c2ecd07f1556484"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
