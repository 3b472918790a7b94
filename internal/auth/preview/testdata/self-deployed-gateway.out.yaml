# shop/pay is warned: Istio does not deploy Gateway platform/edge, and checks its requests only if its pods have the label gateway.networking.k8s.io/gateway-name=edge; once they have, annotate the Gateway with hostwarden.io/pods-labelled=true
# pay.corp.test on platform/edge, by HTTPRoute shop/pay: open
# shop/pay has the hosts [pay.corp.test], lists [pay.corp.test], and is Accepted and GatewayUnsupported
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
