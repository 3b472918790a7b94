# platform/floor is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/a is refused: spec.targetRef: in HTTPRoute tenant/a, spec.rules[0].name: HTTPRoute shop/admin has a rule named "default" on host "api.corp.test" too, under another policy or none, and Envoy cannot tell the two apart; rename one of them
# api.corp.test on platform/edge, by HTTPRoute shop/admin: denied
# api.corp.test on platform/edge, by HTTPRoute tenant/a: denied
# api.corp.test on platform/edge, by HTTPRoute tenant/b: anonymous by tenant/b
# platform/floor has the hosts [*.corp.test], lists [*.corp.test], and is Accepted and FilterNotReady
# tenant/b has the hosts [api.corp.test], lists [], and is Accepted and Enforced
# tenant/a has the hosts [api.corp.test], lists [], and is Accepted and FilterNotReady
---
AuthConfig platform/floor-a3e1f4935b0919b3: "platform/floor"
---
AuthorizationPolicy platform/platform-floor-edge-c2ce59a8eef3dbf1: [{"hosts":["*.corp.test"]}]
---
AuthConfig tenant/a-ca978112ca1bbdca: "tenant/a"
---
AuthorizationPolicy platform/tenant-a-edge-9937731368dddc42: [{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/a","/a/*"]}]
---
AuthConfig tenant/b-3e23e8160039594a: "tenant/b"
---
AuthorizationPolicy platform/tenant-b-edge-7cf6ea0081217dea: [{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/b","/b/*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-table-75e06233049fb021: "platform/floor"
---
EnvoyFilter platform/hostwarden-edge-api-corp-test-host-4181e0ebe8e65288: ""
---
EnvoyFilter platform/hostwarden-edge-tenant-b-api-corp-test-httprou-700fd3c4f906f995: "tenant/b"
