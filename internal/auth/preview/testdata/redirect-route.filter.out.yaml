# platform/edge is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop/web is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop.corp.test on platform/edge, by HTTPRoute platform/redirect: checked, judges [platform/edge]
# shop.corp.test on platform/edge, by HTTPRoute shop/web: checked, judges [shop/web]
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
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test"]}]}]
    hosts: ["*.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"platform/edge","hostwarden.io/policy-scheme-digest":"9c8230850aca7e7417ca5ba11c41dc53"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "edge-a1cb100f57e971ca"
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
policy: "shop/web"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["shop.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"staff"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["shop.corp.test"]}]}]
    hosts: ["shop.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"web"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/web","hostwarden.io/policy-scheme-digest":"9c8230850aca7e7417ca5ba11c41dc53"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "web-4b5e57f6eb2f42b9"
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
                - {"predicate":"request.host.matches(\"^(?:shop\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
            - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/web-4b5e57f6eb2f42b9"}]}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:shop\\\\.corp\\\\.test)(?::[0-9]+)?$\")"}
              - {"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/web-4b5e57f6eb2f42b9"}]}
  hosts: ["policy/shop/web-4b5e57f6eb2f42b9","shop.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/web"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-web-edge-2876fdba9c71e1e0"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["shop.corp.test","shop.corp.test:*"],"ports":["443"]}}]}]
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
        routeConfiguration: {"vhost":{"domainName":"shop.corp.test","route":{"name":"platform.redirect.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/platform/edge-a1cb100f57e971ca"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
