# Nothing keeps a neighbour's scheme from a public route, so its row shows the weakest.
# run: hosts -f {}
# exit: 0
# has: platform/page .* anonymous
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: platform}, spec: {gatewayClassName: istio, listeners: [{name: a, port: 80, hostname: '*.corp.test', protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: own, namespace: shop}, spec: {gatewayClassName: istio, listeners: [{name: a, port: 80, hostname: api.corp.test, protocol: HTTP}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: page, namespace: platform, annotations: {hostwarden.io/public: "404"}}, spec: {parentRefs: [{name: edge}]}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: api, namespace: shop}, spec: {parentRefs: [{name: own}]}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: floor, namespace: platform}, spec: {targetRef: {kind: Gateway, name: edge}, authScheme: {authentication: {k: {apiKey: {selector: {matchLabels: {authorino.kuadrant.io/managed-by: authorino}}}}}}}}
---
{apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: api, namespace: shop}, spec: {targetRef: {kind: HTTPRoute, name: api}, authScheme: {authentication: {k: {anonymous: {}}}}}}
