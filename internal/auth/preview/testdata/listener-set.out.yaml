# api.shop.test on platform/edge, by HTTPRoute shop/api: anonymous by shop/api
# rpc.shop.test on platform/edge, by GRPCRoute shop/cart: anonymous by shop/cart
# www.shop.test on platform/edge, by HTTPRoute shop/www: anonymous by platform/edge
# platform/edge has the hosts [*.corp.test *.shop.test], lists [*.corp.test *.shop.test], and is Accepted and Enforced
# shop/api has the hosts [api.shop.test], lists [api.shop.test], and is Accepted and Enforced
# shop/cart has the hosts [rpc.shop.test], lists [rpc.shop.test], and is Accepted and Enforced
---
AuthConfig platform/edge-a1cb100f57e971ca: "platform/edge"
---
AuthorizationPolicy platform/platform-edge-edge-d0725bdeaee70e6a: [{"hosts":["*.corp.test","*.shop.test"]}]
---
AuthConfig shop/api-14c2529eb4498c5d: "shop/api"
---
AuthorizationPolicy platform/shop-api-edge-bac565868389dfcc: [{"hosts":["api.shop.test","api.shop.test:*"]}]
---
AuthConfig shop/cart-1c42ddc0285b9c25: "shop/cart"
---
AuthorizationPolicy platform/shop-cart-edge-4e67ce20a87caa19: [{"hosts":["rpc.shop.test","rpc.shop.test:*"],"paths":["/shop.Cart","/shop.Cart/*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-table-75e06233049fb021: "platform/edge"
---
EnvoyFilter platform/hostwarden-edge-api-shop-test-host-9b0870ec0f1c0939: "shop/api"
---
EnvoyFilter platform/hostwarden-edge-rpc-shop-test-host-099eda22dae55dd5: "shop/cart"
