# api.toystore.com on gateways/public, by HTTPRoute toystore/toystore: checked, judges [toystore/toystore]
---
policy: "toystore/toystore"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"public","namespace":"gateways"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["api.toystore.com"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"app":"toystore","authorino.kuadrant.io/managed-by":"authorino"}}}}}}
    gateways: [{"namespace":"gateways","name":"public","rules":[{"hosts":["api.toystore.com"],"paths":["/toys","/toys/*"]}]}]
    hosts: ["api.toystore.com"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"toystore"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"toystore/toystore"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "toystore-7518ce67ee48edc5"
  namespace: "toystore"
spec:
  authentication: {"keys":{"apiKey":{"selector":{"matchLabels":{"app":"toystore","authorino.kuadrant.io/managed-by":"authorino"}}}}}
  hosts: ["api.toystore.com","policy/toystore/toystore-7518ce67ee48edc5"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"public","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"toystore/toystore"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "toystore-toystore-public-c3157a34fd647a78"
  namespace: "gateways"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.toystore.com","api.toystore.com:*"],"paths":["/toys","/toys/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"public"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations: {"hostwarden.io/gateway":"public"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-public-75a7c4187ef36a1a"
  namespace: "gateways"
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
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"public"}]
