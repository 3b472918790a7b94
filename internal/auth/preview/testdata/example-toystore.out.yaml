# api.toystore.com on gateways/public, by HTTPRoute toystore/toystore: checked by toystore/toystore
# toystore/toystore has the hosts [api.toystore.com], lists [api.toystore.com], and is Accepted and Enforced
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/digest: "37a371db858e3b32d9da69e50f0bdd0c"
    hostwarden.io/policy: "toystore/toystore"
    hostwarden.io/policy-scheme-digest: "d5875630ed3b04b36db0b1c9428fe7f0"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "toystore-7518ce67ee48edc5"
  namespace: "toystore"
spec:
  authentication:
    keys:
      apiKey: {"selector":{"matchLabels":{"app":"toystore","authorino.kuadrant.io/managed-by":"authorino"}}}
      when:
        -
          any:
            - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/toystore/toystore-7518ce67ee48edc5"}
            -
              all:
                - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                - {"predicate":"request.host.matches(\"^(?:api\\\\.toystore\\\\.com)(?::[0-9]+)?$\")"}
  authorization:
    hostwarden-guard:
      patternMatching:
        patterns:
          -
            any:
              - {"operator":"eq","selector":"context.context_extensions.host","value":"policy/toystore/toystore-7518ce67ee48edc5"}
              -
                all:
                  - {"operator":"eq","selector":"context.context_extensions.host","value":""}
                  - {"predicate":"request.host.matches(\"^(?:api\\\\.toystore\\\\.com)(?::[0-9]+)?$\")"}
  hosts: ["api.toystore.com","policy/toystore/toystore-7518ce67ee48edc5"]
  response: {"success":{"dynamicMetadata":{"hostwarden":{"plain":{"value":"policy/toystore/toystore-7518ce67ee48edc5"},"priority":-1}}}}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations:
    hostwarden.io/digest: "ab6477aa961dbd63c66be69d0ea9ec47"
    hostwarden.io/gateway: "public"
    hostwarden.io/policy: "toystore/toystore"
    hostwarden.io/seal: "c5ddcd246ca819d7b671baa4a4fec004"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "toystore-toystore-public-c3157a34fd647a78"
  namespace: "gateways"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.toystore.com","api.toystore.com:*"],"paths":["/toys","/toys/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"public"}]
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/digest":"6b86b273ff34fce19d6b804eff5a3f57","hostwarden.io/gateway":"public"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-public-open-4863fc9bf97c29a4"
  namespace: "gateways"
spec: {"authentication":{"everyone":{"anonymous":{}}},"hosts":["open/gateways/public-efa1f375d76194fa"]}
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "92fb36f6d8b8f1d0938ed27290437ebc"
    hostwarden.io/gateway: "public"
    hostwarden.io/seal: "badd0b45e56d7fa53402c0b91edca2e0"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-public-base-a34c2d7baf9fd5ad"
  namespace: "gateways"
spec:
  configPatches:
    -
      applyTo: "HTTP_FILTER"
      match:
        context: "GATEWAY"
        listener: {"filterChain":{"filter":{"name":"envoy.filters.network.http_connection_manager","subFilter":{"name":"envoy.filters.http.router"}}}}
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
      patch:
        operation: "INSERT_BEFORE"
        value: {"name":"hostwarden.lock","typed_config":{"@type":"type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC"}}
    -
      applyTo: "HTTP_FILTER"
      match:
        context: "GATEWAY"
        listener: {"filterChain":{"filter":{"name":"envoy.filters.network.http_connection_manager","subFilter":{"name":"envoy.filters.http.ext_authz"}}}}
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
      patch:
        operation: "INSERT_BEFORE"
        value:
          name: "hostwarden.paths"
          typed_config:
            @type: "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC"
            rules:
              action: "DENY"
              policies:
                unreadable-path:
                  permissions: [{"not_rule":{"url_path":{"path":{"safe_regex":{"regex":"/?(?:(?:[^/%]|%[0-9A-Fa-f]{2})(?:[^%]|%[0-9A-Fa-f]{2})*)?"}}}}}]
                  principals:
                    -
                      sourced_metadata:
                        metadata_matcher:
                          filter: "envoy.filters.http.rbac"
                          path: [{"key":"istio_ext_authz_shadow_effective_policy_id"}]
                          value: {"string_match":{"prefix":"istio-ext-authz"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"public"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "79bcba3dee082b1a294a24c7e5cd7b2e"
    hostwarden.io/gateway: "public"
    hostwarden.io/host: "api.toystore.com"
    hostwarden.io/policy: "toystore/toystore"
    hostwarden.io/seal: "b316c752f49fbbbc1ab112af88fabdc2"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-public-api-toystore-com-host-e38250142e4fc8e6"
  namespace: "gateways"
spec:
  configPatches:
    -
      applyTo: "VIRTUAL_HOST"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.toystore.com"}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/toystore/toystore-7518ce67ee48edc5"}}
            hostwarden.lock:
              @type: "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute"
              rbac:
                rules:
                  action: "DENY"
                  policies:
                    unstamped:
                      permissions: [{"any":true}]
                      principals:
                        -
                          not_id:
                            sourced_metadata:
                              metadata_matcher:
                                filter: "envoy.filters.http.ext_authz"
                                path: [{"key":"hostwarden"}]
                                value: {"string_match":{"exact":"policy/toystore/toystore-7518ce67ee48edc5"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"public"}]
