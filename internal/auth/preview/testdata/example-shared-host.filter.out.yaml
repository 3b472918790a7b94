# status/health is refused: spec.targetRef: AuthPolicy platform/floor guards host "api.corp.example" on Gateway platform/shared, and its spec.overrides does not let namespace status override it; ask its owner to allow that, or delete this policy
# orders/v1 is refused: spec.targetRef: AuthPolicy platform/floor guards host "api.corp.example" on Gateway platform/shared, and its spec.overrides does not let namespace orders override it; ask its owner to allow that, or delete this policy
# backoffice/admin is refused: spec.targetRef: AuthPolicy platform/floor guards host "api.corp.example" on Gateway platform/shared, and its spec.overrides does not let namespace backoffice override it; ask its owner to allow that, or delete this policy
# api.corp.example on platform/shared, by HTTPRoute status/health: checked, judges [platform/floor]
# api.corp.example on platform/shared, by HTTPRoute orders/v1: checked, judges [platform/floor]
# api.corp.example on platform/shared, by HTTPRoute backoffice/admin: checked, judges [platform/floor]
---
policy: "platform/floor"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    - {"type":"Accepted","status":"True","reason":"Accepted","message":"the policy is valid, and its hosts are its own"}
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["api.corp.example"]
  lastGood:
    authScheme: {"authentication":{"staff":{"jwt":{"issuerUrl":"https://sso.corp.example"}}}}
    gateways: [{"namespace":"platform","name":"shared","rules":[{"hosts":["api.corp.example"]}]}]
    hosts: ["api.corp.example"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"platform/floor"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "floor-a3e1f4935b0919b3"
  namespace: "platform"
spec:
  authentication: {"staff":{"jwt":{"issuerUrl":"https://sso.corp.example"}}}
  hosts: ["api.corp.example","policy/platform/floor-a3e1f4935b0919b3"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"shared","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"platform/floor"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-floor-shared-a0504fbe88ead39e"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
policy: "status/health"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: AuthPolicy platform/floor guards host \"api.corp.example\" on Gateway platform/shared, and its spec.overrides does not let namespace status override it; ask its owner to allow that, or delete this policy"
      reason: "Overridden"
      status: "False"
      type: "Accepted"
    - {"type":"Enforced","status":"False","reason":"NotAccepted","message":"its requests go to Authorino, where the Gateway's policy judges them"}
  conflictsWith: ["platform/floor"]
  lastGood:
    authScheme: {"authentication":{"everyone":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"shared","rules":[{"hosts":["api.corp.example"],"paths":["/health","/health/*"]}]}]
    hosts: ["api.corp.example"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"health"}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"shared","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"status/health"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "status-health-shared-838e7b9f2315c49d"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"],"paths":["/health","/health/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
policy: "orders/v1"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: AuthPolicy platform/floor guards host \"api.corp.example\" on Gateway platform/shared, and its spec.overrides does not let namespace orders override it; ask its owner to allow that, or delete this policy"
      reason: "Overridden"
      status: "False"
      type: "Accepted"
    - {"type":"Enforced","status":"False","reason":"NotAccepted","message":"its requests go to Authorino, where the Gateway's policy judges them"}
  conflictsWith: ["platform/floor"]
  lastGood:
    authScheme: {"authentication":{"keys":{"apiKey":{"selector":{"matchLabels":{"app":"orders","authorino.kuadrant.io/managed-by":"authorino"}}}}}}
    gateways: [{"namespace":"platform","name":"shared","rules":[{"hosts":["api.corp.example"],"paths":["/v1","/v1/*"]}]}]
    hosts: ["api.corp.example"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"v1"}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"shared","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"orders/v1"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "orders-v1-shared-3b86be9170d85bde"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"],"paths":["/v1","/v1/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
policy: "backoffice/admin"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: AuthPolicy platform/floor guards host \"api.corp.example\" on Gateway platform/shared, and its spec.overrides does not let namespace backoffice override it; ask its owner to allow that, or delete this policy"
      reason: "Overridden"
      status: "False"
      type: "Accepted"
    - {"type":"Enforced","status":"False","reason":"NotAccepted","message":"its requests go to Authorino, where the Gateway's policy judges them"}
  conflictsWith: ["platform/floor"]
  lastGood:
    authScheme: {"authentication":{"admins":{"jwt":{"issuerUrl":"https://sso.corp.example/admins"}}}}
    gateways: [{"namespace":"platform","name":"shared","rules":[{"hosts":["api.corp.example"],"paths":["/admin","/admin/*"]}]}]
    hosts: ["api.corp.example"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"admin"}
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"shared","hostwarden.io/gateway-filter":"true","hostwarden.io/policy":"backoffice/admin"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "backoffice-admin-shared-5adf473271a2cb69"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.example","api.corp.example:*"],"paths":["/admin","/admin/*"],"ports":["80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
---
apiVersion: "networking.istio.io/v1alpha3"
kind: "EnvoyFilter"
metadata:
  annotations: {"hostwarden.io/gateway":"shared"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "hostwarden-shared-020768586cd74c5b"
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
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"shared"}]
