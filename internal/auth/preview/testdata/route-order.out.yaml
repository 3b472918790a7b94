# shop/admin is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# api.corp.test on platform/edge, by HTTPRoute shop/v1: partly open by shop/admin
# api.corp.test on platform/edge, by HTTPRoute shop/admin: checked by shop/admin
# shop/admin has the hosts [api.corp.test], lists [api.corp.test], and is Accepted and Enforced
---
AuthConfig shop/admin-8c6976e5b5410415: "shop/admin"
---
AuthorizationPolicy platform/shop-admin-edge-1d4229687e3366f7: [{"hosts":["api.corp.test","api.corp.test:*"],"paths":["/v1/admin","/v1/admin/*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-api-corp-test-host-4181e0ebe8e65288: "shop/admin"
---
EnvoyFilter platform/hostwarden-edge-shop-admin-api-corp-test-httpr-4a0a11c253f1c7d0: "shop/admin"
