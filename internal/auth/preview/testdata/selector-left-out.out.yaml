# api.corp.test on platform/edge, by HTTPRoute shop/api: anonymous by shop/api
# shop/api has the hosts [api.corp.test], lists [api.corp.test], and is Accepted and Enforced
---
AuthConfig shop/api-14c2529eb4498c5d: "shop/api"
---
AuthorizationPolicy platform/shop-api-edge-bac565868389dfcc: [{"hosts":["api.corp.test","api.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-api-corp-test-host-4181e0ebe8e65288: "shop/api"
