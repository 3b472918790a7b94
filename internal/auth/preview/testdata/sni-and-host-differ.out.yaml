# shop/apps is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# *.corp.test on platform/edge, by HTTPRoute shop/apps: checked by shop/apps
# www.corp.test on platform/edge, by HTTPRoute tenant/www: anonymous by tenant/www
# shop/apps has the hosts [*.corp.test], lists [*.corp.test], and is Accepted and Enforced
# tenant/www has the hosts [www.corp.test], lists [www.corp.test], and is Accepted and Enforced
---
AuthConfig shop/apps-d56f6359d240f69e: "shop/apps"
---
AuthorizationPolicy platform/shop-apps-edge-f79b0146f5ea6aec: [{"hosts":["*.corp.test"],"notHosts":["www.corp.test"]}]
---
AuthConfig tenant/www-7c2ecd07f1556484: "tenant/www"
---
AuthorizationPolicy platform/tenant-www-edge-590dbbe595855323: [{"hosts":["www.corp.test","www.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-any-corp-test-host-b96a074d7ba10e6f: "shop/apps"
---
EnvoyFilter platform/hostwarden-edge-www-corp-test-host-f2afe5c1942866e1: "tenant/www"
