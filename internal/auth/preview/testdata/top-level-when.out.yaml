# shop/web is warned: spec.authScheme.when: Authorino lets a request through unchecked if this is false or cannot be evaluated; prefer spec.rules to say what is checked
# shop/web is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# shop.corp.test on platform/edge, by HTTPRoute shop/web: partly open by shop/web
# shop/web has the hosts [shop.corp.test], lists [shop.corp.test], and is Accepted and Enforced
---
AuthConfig shop/web-4b5e57f6eb2f42b9: "shop/web"
---
AuthorizationPolicy platform/shop-web-edge-2876fdba9c71e1e0: [{"hosts":["shop.corp.test","shop.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-shop-corp-test-host-584af707afb51480: "shop/web"
