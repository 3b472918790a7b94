# shop/pay is refused: spec.authScheme.authorization["admin-or-read"].patternMatching.patterns[0].any[0].patternRef: names a pattern of several items, which Authorino would join with OR here; write {all: [{patternRef: ...}]}
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: denied
# shop/pay has the hosts [pay.corp.test], lists [pay.corp.test], and is Invalid and NotAccepted
---
AuthConfig shop/pay-9350872d712a127c: "shop/pay"
---
AuthorizationPolicy platform/shop-pay-edge-32db648ffd65301b: [{"hosts":["pay.corp.test","pay.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-pay-corp-test-host-80cb3849d09ad42c: "shop/pay"
