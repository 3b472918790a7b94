# shop/apps is refused: spec.authScheme.patterns[""]: Authorino would put it in place of every pattern that has no patternRef; give it a name
# *.corp.test on platform/edge, by HTTPRoute shop/apps: denied
# shop/apps has the hosts [*.corp.test], lists [*.corp.test], and is Invalid and NotAccepted
---
AuthConfig shop/apps-d56f6359d240f69e: "shop/apps"
---
AuthorizationPolicy platform/shop-apps-edge-f79b0146f5ea6aec: [{"hosts":["*.corp.test"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-any-corp-test-host-b96a074d7ba10e6f: "shop/apps"
