# shop/api is warned: spec.rules[0].paths: the target serves other paths too, and a backend may read one with //, %2F, ;x or other case as one of these; set Istio's meshConfig.pathNormalization to DECODE_AND_MERGE_SLASHES for the first two, or check everything and list exceptions in notPaths
# shop/www is refused: spec.rules[0].paths[0]: "/a//{*}" is a template with an empty segment, which Istio refuses; remove one of the slashes
# api.corp.test on platform/edge, by HTTPRoute shop/api: partly open by shop/api
# www.corp.test on platform/edge, by HTTPRoute shop/www: denied
# shop/api has the hosts [api.corp.test], lists [api.corp.test], and is Accepted and Enforced
# shop/www has the hosts [www.corp.test], lists [www.corp.test], and is Invalid and NotAccepted
---
AuthConfig shop/api-14c2529eb4498c5d: "shop/api"
---
AuthorizationPolicy platform/shop-api-edge-bac565868389dfcc:
  - {"hosts":["api.corp.test","api.corp.test:*"],"paths":["/admin/*","/v1/toys/{*}/parts"]}
  - {"hosts":["api.corp.test","api.corp.test:*"],"notPaths":["/v1/toys/{**}"],"paths":["/v1/toys/*"]}
---
AuthConfig shop/www-7c2ecd07f1556484: "shop/www"
---
AuthorizationPolicy platform/shop-www-edge-b9fa819952f6192f: [{"hosts":["www.corp.test","www.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-api-corp-test-host-4181e0ebe8e65288: "shop/api"
---
EnvoyFilter platform/hostwarden-edge-www-corp-test-host-f2afe5c1942866e1: "shop/www"
