# platform/floor is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop/web is refused: spec.rules: the scheme needs no credential, and would also judge the other requests of HTTPRoute shop/web, which AuthPolicy platform/floor sends to Authorino; remove the rules, or give the public paths a route of their own
# shop.corp.test on platform/edge, by HTTPRoute shop/web: anonymous by shop/web, and partly denied
# platform/floor has the hosts [*.corp.test], lists [*.corp.test], and is Accepted and Enforced
# shop/web has the hosts [shop.corp.test], lists [shop.corp.test], and is ExceedsRules and NotAccepted
---
AuthConfig platform/floor-a3e1f4935b0919b3: "platform/floor"
---
AuthorizationPolicy platform/platform-floor-edge-c2ce59a8eef3dbf1: [{"hosts":["*.corp.test"]}]
---
AuthConfig shop/web-4b5e57f6eb2f42b9: "shop/web"
---
AuthorizationPolicy platform/shop-web-edge-2876fdba9c71e1e0: [{"hosts":["shop.corp.test","shop.corp.test:*"],"paths":["/health"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-table-75e06233049fb021: "platform/floor"
---
EnvoyFilter platform/hostwarden-edge-shop-corp-test-host-584af707afb51480: "shop/web"
