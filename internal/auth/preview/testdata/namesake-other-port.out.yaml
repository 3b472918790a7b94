# shop/pay is warned: the requests of a rule of HTTPRoute shop/pay may be denied: HTTPRoute tenant/x has a rule named "shop.pay.0" on host "pay.corp.test" too, under another policy or none, and Envoy cannot tell the two apart; rename one of them
# shop/pay is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# tenant/x is warned: the requests of a rule of HTTPRoute tenant/x may be denied: HTTPRoute shop/pay has a rule named "shop.pay.0" on host "pay.corp.test" too, under another policy or none, and Envoy cannot tell the two apart; rename one of them
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: denied
# pay.corp.test on platform/edge, by HTTPRoute tenant/x: denied
# shop/pay has the hosts [pay.corp.test], lists [], and is Accepted and FilterNotReady
# tenant/x has the hosts [pay.corp.test], lists [], and is Accepted and FilterNotReady
---
AuthConfig shop/pay-9350872d712a127c: "shop/pay"
---
AuthorizationPolicy platform/shop-pay-edge-32db648ffd65301b: [{"hosts":["pay.corp.test","pay.corp.test:*"]}]
---
AuthConfig tenant/x-2d711642b726b044: "tenant/x"
---
AuthorizationPolicy platform/tenant-x-edge-85eca8e0bdc71a66: [{"hosts":["pay.corp.test","pay.corp.test:*"],"paths":["/nothing","/nothing/*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-pay-corp-test-host-80cb3849d09ad42c: ""
