# platform/edge is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop/web is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop.corp.test on platform/edge, by HTTPRoute shop/web: checked by shop/web
# platform/edge has the hosts [blog.corp.test shop.corp.test], lists [blog.corp.test], and is Accepted and Enforced
# shop/web has the hosts [shop.corp.test], lists [], and is Accepted and Enforced
---
AuthConfig platform/edge-a1cb100f57e971ca: "platform/edge"
---
AuthorizationPolicy platform/platform-edge-edge-d0725bdeaee70e6a: [{"hosts":["blog.corp.test","blog.corp.test:*","shop.corp.test","shop.corp.test:*"]}]
---
AuthConfig shop/web-4b5e57f6eb2f42b9: "shop/web"
---
AuthorizationPolicy platform/shop-web-edge-2876fdba9c71e1e0: [{"hosts":["shop.corp.test","shop.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-table-75e06233049fb021: "platform/edge"
---
EnvoyFilter platform/hostwarden-edge-shop-corp-test-host-584af707afb51480: "shop/web"
