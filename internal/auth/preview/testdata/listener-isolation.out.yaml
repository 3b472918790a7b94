# *.billing.corp.test on platform/edge, by HTTPRoute platform/billing: anonymous by platform/billing
# platform/billing has the hosts [*.billing.corp.test], lists [*.billing.corp.test], and is Accepted and Enforced
# tenant/demo has the hosts [api.billing.corp.test], lists [api.billing.corp.test], and is Accepted and Enforced
---
AuthConfig platform/billing-0c95c7ece1ce1a97: "platform/billing"
---
AuthorizationPolicy platform/platform-billing-edge-ea35f34ffbef769b: [{"hosts":["*.billing.corp.test"],"notHosts":["api.billing.corp.test"]}]
---
AuthConfig tenant/demo-2a97516c354b6884: "tenant/demo"
---
AuthorizationPolicy platform/tenant-demo-edge-ae6003d1c74932d3: [{"hosts":["api.billing.corp.test","api.billing.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-any-billing-corp-test-host-2623a05973e48ba0: "platform/billing"
---
EnvoyFilter platform/hostwarden-edge-api-billing-corp-test-host-dc10e45b9c695871: "tenant/demo"
