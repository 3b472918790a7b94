# tenant/own is refused: spec.targetRef: HTTPRoute shop/apps also serves host "admin.apps.corp.test" on Gateway platform/edge, where AuthPolicy shop/apps covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# *.apps.corp.test on platform/edge, by HTTPRoute shop/apps: anonymous, judges [shop/apps]
# admin.apps.corp.test on tenant/own, by HTTPRoute tenant/site: denied, judges []
---
policy: "shop/apps"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "the policy is valid, and its hosts are its own; AuthPolicy tenant/own asks for host \"admin.apps.corp.test\" and is kept from it, since it would judge HTTPRoute shop/apps too"
      reason: "Accepted"
      status: "True"
      type: "Accepted"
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
  hosts: ["*.apps.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/apps"}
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
    -
      message: "spec.targetRef: HTTPRoute shop/apps also serves host \"admin.apps.corp.test\" on Gateway platform/edge, where AuthPolicy shop/apps covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for admin.apps.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["shop/apps"]
  lastGood:
    authScheme: {"authentication":{"own":{"anonymous":{}}}}
    gateways: [{"namespace":"tenant","name":"own","rules":[{"hosts":["admin.apps.corp.test"]}]}]
    hosts: ["admin.apps.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"own"}
  shadows: [{"policy":"shop/apps","route":"HTTPRoute shop/apps","host":"admin.apps.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"own","hostwarden.io/policy":"tenant/own"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-own-own-cadb85df6e0c2ddc"
  namespace: "tenant"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["admin.apps.corp.test","admin.apps.corp.test:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"own"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"admin.apps.corp.test","hostwarden.io/gateway":"own..deny","hostwarden.io/policy":"tenant/own"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "tenant-own-own--deny-9c86edb49d4a6841"
  namespace: "tenant"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["admin.apps.corp.test","admin.apps.corp.test:*"],"ports":["80"]}}]}]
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
  workloadSelector: {"labels":{"gateway.networking.k8s.io/gateway-name":"edge"}}
