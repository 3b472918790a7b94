# shop/admin is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# api.corp.test on platform/edge, by HTTPRoute shop/v1: partly open, judges [shop/admin]
# api.corp.test on platform/edge, by HTTPRoute shop/admin: checked, judges [shop/admin]
---
policy: "shop/admin"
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
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/v1/admin","/v1/admin/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"admin"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"shop/admin"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-8c6976e5b5410415"
  namespace: "shop"
spec:
  authentication: {"keys":{"apiKey":{"selector":{"matchLabels":{"group":"shop"}}}}}
  hosts: ["api.corp.test","policy/shop/admin-8c6976e5b5410415"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"shop/admin"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-admin-edge-1d4229687e3366f7"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1/admin","/v1/admin/*"],"ports":["80"]}}]}]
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
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
