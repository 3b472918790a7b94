# api.corp.example on platform/shared, by HTTPRoute status/health: anonymous by status/health
# api.corp.example on platform/shared, by HTTPRoute orders/v1: checked by orders/v1
# api.corp.example on platform/shared, by HTTPRoute backoffice/admin: checked by backoffice/admin
# platform/floor has the hosts [api.corp.example], lists [], and is Accepted and Enforced
# status/health has the hosts [api.corp.example], lists [], and is Accepted and Enforced
# orders/v1 has the hosts [api.corp.example], lists [], and is Accepted and Enforced
# backoffice/admin has the hosts [api.corp.example], lists [], and is Accepted and Enforced
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/digest: "a30275e418c3a75ddb9dcce5a7aab34d"
    hostwarden.io/policy: "backoffice/admin"
    hostwarden.io/policy-scheme-digest: "779973e3aacba33b204c4aa9e4fdd229"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-8c6976e5b5410415"
  namespace: "backoffice"
spec:
  authentication:
    admins:
      jwt: {"issuerUrl":"https://sso.corp.example/admins"}
      when: [{"operator":"eq","selector":"context.context_extensions.host","value":"policy/backoffice/admin-8c6976e5b5410415"}]
  authorization:
    hostwarden-guard:
      patternMatching: {"patterns":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/backoffice/admin-8c6976e5b5410415"}]}
  hosts: ["policy/backoffice/admin-8c6976e5b5410415"]
  response: {"success":{"dynamicMetadata":{"hostwarden":{"plain":{"value":"policy/backoffice/admin-8c6976e5b5410415"},"priority":-1}}}}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations:
    hostwarden.io/digest: "1230edbbe22fb90f842822ec70dcb61d"
    hostwarden.io/gateway: "shared"
    hostwarden.io/policy: "backoffice/admin"
    hostwarden.io/seal: "d671af08d2ebabf75a96f9f4ebf16960"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "backoffice-admin-shared-5adf473271a2cb69"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"],"paths":["/admin","/admin/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/digest: "4fedb42b0424c016b22bd1b8cdf2dd7f"
    hostwarden.io/policy: "orders/v1"
    hostwarden.io/policy-scheme-digest: "289caa474eafefb799e4c1dea0646d74"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "v1-3bfc269594ef6492"
  namespace: "orders"
spec:
  authentication:
    keys:
      apiKey: {"selector":{"matchLabels":{"app":"orders","authorino.kuadrant.io/managed-by":"authorino"}}}
      when: [{"operator":"eq","selector":"context.context_extensions.host","value":"policy/orders/v1-3bfc269594ef6492"}]
  authorization:
    hostwarden-guard:
      patternMatching: {"patterns":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/orders/v1-3bfc269594ef6492"}]}
  hosts: ["policy/orders/v1-3bfc269594ef6492"]
  response: {"success":{"dynamicMetadata":{"hostwarden":{"plain":{"value":"policy/orders/v1-3bfc269594ef6492"},"priority":-1}}}}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations:
    hostwarden.io/digest: "9e38a6affd00600bc0a9f2a25b740724"
    hostwarden.io/gateway: "shared"
    hostwarden.io/policy: "orders/v1"
    hostwarden.io/seal: "19a69bf876b905d4e32a764f89804294"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "orders-v1-shared-3b86be9170d85bde"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"],"paths":["/v1","/v1/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/digest: "8674003e9d407c34046340811d24c250"
    hostwarden.io/policy: "platform/floor"
    hostwarden.io/policy-scheme-digest: "793473cbd679749ba0112edd4b3f505d"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "floor-a3e1f4935b0919b3"
  namespace: "platform"
spec:
  authentication:
    staff:
      jwt: {"issuerUrl":"https://sso.corp.example"}
      when: [{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/floor-a3e1f4935b0919b3"}]
  authorization:
    hostwarden-guard:
      patternMatching: {"patterns":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/platform/floor-a3e1f4935b0919b3"}]}
  hosts: ["policy/platform/floor-a3e1f4935b0919b3"]
  response: {"success":{"dynamicMetadata":{"hostwarden":{"plain":{"value":"policy/platform/floor-a3e1f4935b0919b3"},"priority":-1}}}}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations:
    hostwarden.io/digest: "048461dbed4e7892d946b0a2ef30095d"
    hostwarden.io/gateway: "shared"
    hostwarden.io/policy: "platform/floor"
    hostwarden.io/seal: "c4e633e302c256d32c3b0ae8f6b96389"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-floor-shared-a0504fbe88ead39e"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations:
    hostwarden.io/digest: "ee1894a7167233f20b7513cf6c13f346"
    hostwarden.io/policy: "status/health"
    hostwarden.io/policy-scheme-digest: "cab386fefc0c02a8daf702527ee4a3cd"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "health-62484e22a6a5ade1"
  namespace: "status"
spec:
  authentication:
    everyone: {"anonymous":{},"when":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/status/health-62484e22a6a5ade1"}]}
  authorization:
    hostwarden-guard:
      patternMatching: {"patterns":[{"operator":"eq","selector":"context.context_extensions.host","value":"policy/status/health-62484e22a6a5ade1"}]}
  hosts: ["policy/status/health-62484e22a6a5ade1"]
  response: {"success":{"dynamicMetadata":{"hostwarden":{"plain":{"value":"policy/status/health-62484e22a6a5ade1"},"priority":-1}}}}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations:
    hostwarden.io/digest: "993ebebf1726d54ff33276dddac0e43a"
    hostwarden.io/gateway: "shared"
    hostwarden.io/policy: "status/health"
    hostwarden.io/seal: "a5446a143f56e518c4089c897cbaa1ac"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "status-health-shared-838e7b9f2315c49d"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"],"paths":["/health","/health/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/digest":"6b86b273ff34fce19d6b804eff5a3f57","hostwarden.io/gateway":"shared"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-open-85fe80321bab61d8"
  namespace: "platform"
spec: {"authentication":{"everyone":{"anonymous":{}}},"hosts":["open/platform/shared-a4d26868017c0ccf"]}
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "92fb36f6d8b8f1d0938ed27290437ebc"
    hostwarden.io/gateway: "shared"
    hostwarden.io/seal: "028a70933b87e97d697c14c301fca2bb"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-base-300515d03219821c"
  namespace: "platform"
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
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "a653a870f6c5b2a6a7e21e07e62ec44a"
    hostwarden.io/gateway: "shared"
    hostwarden.io/policy: "platform/floor"
    hostwarden.io/seal: "b369bfdfed9556eac068f49a585d2bb7"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-table-af80f6d9d284d99c"
  namespace: "platform"
spec:
  configPatches:
    -
      applyTo: "ROUTE_CONFIGURATION"
      match: {"context":"GATEWAY","proxy":{"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/platform/floor-a3e1f4935b0919b3"}}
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
                                value: {"string_match":{"exact":"policy/platform/floor-a3e1f4935b0919b3"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "5a8b2ce30eca0bc204dafe1c8a89a7c5"
    hostwarden.io/gateway: "shared"
    hostwarden.io/host: "api.corp.example"
    hostwarden.io/seal: "00d6b36fe405d468c70a5744077f678a"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-api-corp-example-host-cfafb4e8ae76d936"
  namespace: "platform"
spec:
  configPatches:
    -
      applyTo: "VIRTUAL_HOST"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.example"}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"open/platform/shared-a4d26868017c0ccf"}}
            hostwarden.lock:
              @type: "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBACPerRoute"
              rbac: {"rules":{"action":"DENY","policies":{"unstamped":{"permissions":[{"any":true}],"principals":[{"any":true}]}}}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "5d7375af02755e3693372eb7df0b19de"
    hostwarden.io/gateway: "shared"
    hostwarden.io/host: "api.corp.example"
    hostwarden.io/policy: "status/health"
    hostwarden.io/route: "HTTPRoute status/health"
    hostwarden.io/seal: "f6a0be906881906fa0927099b88a27ba"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-status-health-api-corp-examp-734b1dfbc611208e"
  namespace: "platform"
spec:
  configPatches:
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.example","route":{"name":"status.health.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/status/health-62484e22a6a5ade1"}}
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
                                value: {"string_match":{"exact":"policy/status/health-62484e22a6a5ade1"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "25cd658b7b4d154f317e39e72dc526b9"
    hostwarden.io/gateway: "shared"
    hostwarden.io/host: "api.corp.example"
    hostwarden.io/policy: "orders/v1"
    hostwarden.io/route: "HTTPRoute orders/v1"
    hostwarden.io/seal: "e9df0be75a7479b3a963e0d23e87dd70"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-orders-v1-api-corp-example-h-3ad659559a9929e2"
  namespace: "platform"
spec:
  configPatches:
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.example","route":{"name":"orders.v1.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/orders/v1-3bfc269594ef6492"}}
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
                                value: {"string_match":{"exact":"policy/orders/v1-3bfc269594ef6492"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations:
    hostwarden.io/digest: "12c09f816351141d889c2baf5d600278"
    hostwarden.io/gateway: "shared"
    hostwarden.io/host: "api.corp.example"
    hostwarden.io/policy: "backoffice/admin"
    hostwarden.io/route: "HTTPRoute backoffice/admin"
    hostwarden.io/seal: "ee867648152107f9a42f35b828eae074"
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-backoffice-admin-api-corp-ex-90db617b22e58e2b"
  namespace: "platform"
spec:
  configPatches:
    -
      applyTo: "HTTP_ROUTE"
      match:
        context: "GATEWAY"
        proxy: {"proxyVersion":"^(1\\.(2[7-9]|[3-9][0-9])|[2-9])"}
        routeConfiguration: {"vhost":{"domainName":"api.corp.example","route":{"name":"backoffice.admin.0"}}}
      patch:
        operation: "MERGE"
        value:
          typed_per_filter_config:
            envoy.filters.http.ext_authz:
              @type: "type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute"
              check_settings: {"context_extensions":{"host":"policy/backoffice/admin-8c6976e5b5410415"}}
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
                                value: {"string_match":{"exact":"policy/backoffice/admin-8c6976e5b5410415"}}
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
