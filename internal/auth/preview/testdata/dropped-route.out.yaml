# shop/apps is warned: spec.authScheme.authentication["keys"].apiKey.selector: Authorino watches only the Secrets with the label authorino.kuadrant.io/managed-by=authorino, so one without keeps working after it is deleted; add that label to matchLabels and to the Secrets
# *.corp.test on platform/edge, by HTTPRoute shop/apps: checked by shop/apps
# pay.corp.test on platform/edge, by HTTPRoute tenant/ghost: anonymous by tenant/ghost
# shop/apps has the hosts [*.corp.test], lists [*.corp.test], and is Accepted and Enforced
# tenant/ghost has the hosts [pay.corp.test], lists [pay.corp.test], and is Accepted and Enforced
---
AuthConfig shop/apps-d56f6359d240f69e: "shop/apps"
---
AuthorizationPolicy platform/shop-apps-edge-f79b0146f5ea6aec: [{"hosts":["*.corp.test"],"notHosts":["pay.corp.test"]}]
---
AuthConfig tenant/ghost-ead6ef03d61ee60c: "tenant/ghost"
---
AuthorizationPolicy platform/tenant-ghost-edge-4f30b9d538f53400: [{"hosts":["pay.corp.test","pay.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-any-corp-test-host-b96a074d7ba10e6f: "shop/apps"
---
EnvoyFilter platform/hostwarden-edge-pay-corp-test-host-80cb3849d09ad42c: "tenant/ghost"
