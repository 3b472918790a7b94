# shop/pay is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/x is warned: the rule "shop.pay.0" of HTTPRoute tenant/x has a name of the form that Istio gives to other routes' rules, so its requests for host "pay.corp.test" are denied; rename the rule
# pay.corp.test on platform/edge, by HTTPRoute tenant/x: denied, judges []
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: checked, judges [shop/pay]
---
policy: "shop/pay"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["pay.corp.test"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["pay.corp.test"]}]}]
    hosts: ["pay.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"pay"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/policy: "shop/pay"
    hostwarden.io/policy-scheme-digest: "5753a3d5be900a4048ef9d3c21b4fa79"
    hostwarden.io/shared-hosts: "pay.corp.test"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "pay-9350872d712a127c"
  namespace: "shop"
spec:
  authentication:
    keys:
      apiKey: {"selector":{"matchLabels":{"group":"shop"}}}
      when: [{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/pay-9350872d712a127c"}]}]}]
  authorization:
    hostwarden-guard:
      patternMatching: {"patterns":[{"any":[{"all":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/shop/pay-9350872d712a127c"}]}]}]}
  hosts: ["pay.corp.test","policy/shop/pay-9350872d712a127c"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/pay"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-pay-edge-32db648ffd65301b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"ports":["443"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "tenant/x"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    -
      message: "the rule \"shop.pay.0\" of HTTPRoute tenant/x has a name of the form that Istio gives to other routes' rules, so its requests for host \"pay.corp.test\" are denied; rename the rule"
      reason: "FilterNotReady"
      status: "False"
      type: "Enforced"
  hosts: ["pay.corp.test"]
  keyedHosts: ["pay.corp.test"]
  lastGood:
    authScheme: {"authentication":{"everyone":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["pay.corp.test"],"paths":["/nothing","/nothing/*"]}]}]
    hosts: ["pay.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"x"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"tenant/x","hostwarden.io/policy-scheme-digest":"cab386fefc0c02a8daf702527ee4a3cd"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "x-2d711642b726b044"
  namespace: "tenant"
spec:
  authentication:
    everyone:
      anonymous: {}
      when:
        -
          any:
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/x-2d711642b726b044"}
                - {"predicate":"request.path.matches(\"^(?:/nothing(?:/.*)?)(?:[?#].*)?$\")"}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/tenant/x-2d711642b726b044"}
                  - {"predicate":"request.path.matches(\"^(?:/nothing(?:/.*)?)(?:[?#].*)?$\")"}
  hosts: ["policy/tenant/x-2d711642b726b044"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"tenant/x"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-x-edge-85eca8e0bdc71a66"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"paths":["/nothing","/nothing/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"tenant/x"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-x-edge--deny-08bbf3a7d77ff8cc"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["pay.corp.test","pay.corp.test:*"],"paths":["/nothing","/nothing/*"],"ports":["80"]}}]}]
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
        routeConfiguration: {"portNumber":443,"vhost":{"domainName":"pay.corp.test","route":{"name":"shop.pay.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/shop/pay-9350872d712a127c"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
