# shop/pay is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: checked by shop/pay
# pay.corp.test on platform/edge, by HTTPRoute tenant/ghost: anonymous by tenant/ghost
# shop/pay has the hosts [pay.corp.test], lists [], and is Accepted and Enforced
# tenant/ghost has the hosts [pay.corp.test], lists [], and is Accepted and Enforced
---
AuthConfig shop/pay-9350872d712a127c: "shop/pay"
---
AuthorizationPolicy platform/shop-pay-edge-32db648ffd65301b: [{"hosts":["pay.corp.test","pay.corp.test:*"]}]
---
AuthConfig tenant/ghost-ead6ef03d61ee60c: "tenant/ghost"
---
AuthorizationPolicy platform/tenant-ghost-edge-4f30b9d538f53400: [{"hosts":["pay.corp.test","pay.corp.test:*"],"paths":["/pay","/pay/*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-pay-corp-test-host-80cb3849d09ad42c: ""
---
EnvoyFilter platform/hostwarden-edge-shop-pay-pay-corp-test-httprou-3fd5d330b95366d9: "shop/pay"
---
EnvoyFilter platform/hostwarden-edge-tenant-ghost-pay-corp-test-htt-d22b6161084ba11d: "tenant/ghost"
