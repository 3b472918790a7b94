# wiki.corp.test on platform/edge, by HTTPRoute web/wiki: checked by platform/edge
# platform/edge has the hosts [*.corp.test], lists [*.corp.test], and is Accepted and Enforced
---
AuthConfig platform/edge-a1cb100f57e971ca: "platform/edge"
---
AuthorizationPolicy platform/platform-edge-edge-d0725bdeaee70e6a: [{"hosts":["*.corp.test"]}]
---
AuthConfig platform/hostwarden-edge-open-03d0a73170bb2ffe: ""
---
EnvoyFilter platform/hostwarden-edge-base-2e08096d3fef77a1: ""
---
EnvoyFilter platform/hostwarden-edge-table-75e06233049fb021: "platform/edge"
