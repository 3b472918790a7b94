# platform/edge is warned: Istio matches *.corp.test only with no port or a listener's port in the Host header, so any other port skips the check; set strip_any_host_port on the gateway as in strip-host-port.yaml, or run hostwarden with --auth-gateway-filter
# health/probe is refused: spec.targetRef: HTTPRoute shop/api also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# shop/api is refused: spec.targetRef: HTTPRoute health/probe also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# admin/console is refused: spec.targetRef: HTTPRoute health/probe also serves host "api.corp.test" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter
# api.corp.test on platform/edge, by HTTPRoute health/probe: judged by health/probe; partly open: false; denied: true
# api.corp.test on platform/edge, by HTTPRoute shop/api: judged by shop/api; partly open: false; denied: true
# api.corp.test on platform/edge, by HTTPRoute admin/console: judged by admin/console; partly open: false; denied: true
# api.corp.test on platform/edge, by HTTPRoute shop/tomorrow: judged by platform/edge; partly open: false; denied: false
---
policy: "platform/edge"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "the policy is valid, and its hosts are its own; AuthPolicy admin/console asks for host \"api.corp.test\" and is kept from it, since it would judge HTTPRoute health/probe too"
      reason: "Accepted"
      status: "True"
      type: "Accepted"
    - {"type":"Enforced","status":"True","reason":"Enforced","message":"Authorino reports every host ready"}
  hosts: ["*.corp.test"]
  lastGood:
    authScheme: {"authentication":{"edge":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["*.corp.test"]}]}]
    hosts: ["*.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}
---
apiVersion: "authorino.kuadrant.io/v1beta3"
kind: "AuthConfig"
metadata:
  annotations: {"hostwarden.io/policy":"platform/edge","hostwarden.io/policy-scheme-digest":"5537a542c0ececb2b5c3436f9b57c2f7"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "edge-a1cb100f57e971ca"
  namespace: "platform"
spec:
  authentication: {"edge":{"anonymous":{}}}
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
  hosts: ["*.corp.test"]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"platform/edge"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "platform-edge-edge-d0725bdeaee70e6a"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["*.corp.test","*.corp.test:443","*.corp.test:80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "health/probe"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute shop/api also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/edge"]
  lastGood:
    authScheme: {"authentication":{"probe":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/health","/health/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"probe"}
  shadows: [{"policy":"platform/edge","route":"HTTPRoute shop/api","host":"api.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"health/probe"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "health-probe-edge-390dd75022830a30"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"health/probe"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "health-probe-edge--deny-4e7adbfd6fa7afb9"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/health","/health/*"],"ports":["443","80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "shop/api"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute health/probe also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/edge"]
  lastGood:
    authScheme: {"authentication":{"api":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/v1","/v1/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"api"}
  shadows: [{"policy":"platform/edge","route":"HTTPRoute health/probe","host":"api.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"shop/api"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-api-edge-bac565868389dfcc"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1","/v1/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"shop/api"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "shop-api-edge--deny-9fabc954a4435428"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1","/v1/*"],"ports":["443","80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
policy: "admin/console"
status:
  ancestors:
    -
      ancestorRef: {"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge","namespace":"platform"}
      controllerName: "hostwarden.io/authpolicy"
  conditions:
    -
      message: "spec.targetRef: HTTPRoute health/probe also serves host \"api.corp.test\" on Gateway platform/edge, where AuthPolicy platform/edge covers it, and Authorino allows one scheme a host, so this policy would judge that route too; use another host, or run hostwarden with --auth-gateway-filter"
      reason: "Conflicted"
      status: "False"
      type: "Accepted"
    -
      message: "its scheme judges the hosts in status.hosts; its own requests for api.corp.test are denied meanwhile"
      reason: "NotAccepted"
      status: "False"
      type: "Enforced"
  conflictsWith: ["platform/edge"]
  lastGood:
    authScheme: {"authentication":{"console":{"anonymous":{}}}}
    gateways: [{"namespace":"platform","name":"edge","rules":[{"hosts":["api.corp.test"],"paths":["/admin","/admin/*"]}]}]
    hosts: ["api.corp.test"]
    targetRef: {"group":"gateway.networking.k8s.io","kind":"HTTPRoute","name":"console"}
  shadows: [{"policy":"platform/edge","route":"HTTPRoute health/probe","host":"api.corp.test"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/gateway":"edge","hostwarden.io/policy":"admin/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-console-edge-82561fae03dd596b"
  namespace: "platform"
spec:
  action: "CUSTOM"
  provider: {"name":"authorino"}
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
---
apiVersion: "security.istio.io/v1"
kind: "AuthorizationPolicy"
metadata:
  annotations: {"hostwarden.io/denied-hosts":"api.corp.test","hostwarden.io/gateway":"edge..deny","hostwarden.io/policy":"admin/console"}
  labels: {"app.kubernetes.io/managed-by":"hostwarden"}
  name: "admin-console-edge--deny-0540bcbbfee4721e"
  namespace: "platform"
spec:
  action: "DENY"
  rules: [{"to":[{"operation":{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin","/admin/*"],"ports":["443","80"]}}]}]
  targetRefs: [{"group":"gateway.networking.k8s.io","kind":"Gateway","name":"edge"}]
