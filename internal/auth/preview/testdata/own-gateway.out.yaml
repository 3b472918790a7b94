# *.apps.corp.test on platform/edge, by HTTPRoute shop/apps: anonymous by shop/apps
# admin.apps.corp.test on tenant/own, by HTTPRoute tenant/site: anonymous by tenant/own
# tenant/own has the hosts [admin.apps.corp.test], lists [admin.apps.corp.test], and is Accepted and Enforced
# shop/apps has the hosts [*.apps.corp.test], lists [*.apps.corp.test], and is Accepted and Enforced
---
AuthConfig shop/apps-d56f6359d240f69e: "shop/apps"
---
AuthorizationPolicy platform/shop-apps-edge-f79b0146f5ea6aec: [{"hosts":["*.apps.corp.test"]}]
---
AuthConfig tenant/own-5b3975651c3cab92: "tenant/own"
---
AuthorizationPolicy tenant/tenant-own-own-cadb85df6e0c2ddc: [{"hosts":["admin.apps.corp.test","admin.apps.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-any-apps-corp-test-host-66b4bb539133f556: "shop/apps"
---
AuthConfig tenant/hostwarden-own-open-a7a1a969605e2829: ""
---
EnvoyFilter tenant/hostwarden-own-base-59736129c598247b: ""
---
EnvoyFilter tenant/hostwarden-own-table-db2c0db17037ab42: "tenant/own"
