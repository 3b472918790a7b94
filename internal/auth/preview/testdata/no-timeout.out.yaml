# tenant/a is refused: spec.authScheme.authentication["j"].jwt.timeout: lets Authorino wait for ever, and load no other team's scheme meanwhile; give it some milliseconds, or leave it out for 5000
# a.corp.test on platform/edge, by HTTPRoute tenant/a: denied
# tenant/a has the hosts [a.corp.test], lists [a.corp.test], and is Invalid and NotAccepted
---
AuthConfig tenant/a-ca978112ca1bbdca: "tenant/a"
---
AuthorizationPolicy platform/tenant-a-edge-9937731368dddc42: [{"hosts":["a.corp.test","a.corp.test:*"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-a-corp-test-host-c1bed7829d3252fd: "tenant/a"
