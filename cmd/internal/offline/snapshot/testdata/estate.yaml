# An object of each kind that a snapshot holds, with hunter2 wherever a secret is commonly written.
--- {apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {edge: public}, annotations: {note: hunter2}}}
--- {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx, parameters: {name: hunter2}}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: istio}, spec: {controllerName: istio.io/gateway-controller, description: hunter2}}
--- {apiVersion: hostwarden.io/v1alpha1, kind: DomainGrant, metadata: {name: g}, spec: {domain: corp.test, namespaces: [team]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge}, spec: {gatewayClassName: istio,
  infrastructure: {annotations: {token: hunter2}}, allowedListeners: {namespaces: {from: All}},
  listeners: [{name: https, protocol: HTTPS, port: 443, hostname: "*.corp.test", tls: {options: {pin: hunter2}},
    allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {edge: public}}}}}]},
  status: {conditions: [{message: hunter2}]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: more}, spec: {parentRef: {name: edge},
  listeners: [{name: http, protocol: HTTP, port: 80, hostname: set.corp.test}]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: api}, spec: {parentRefs: [{name: edge}], hostnames: [api.corp.test],
  rules: [{name: all, backendRefs: [{name: api, filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{value: hunter2}]}}]}],
    matches: [{path: {type: PathPrefix, value: /v1}, method: GET, headers: [{name: x-key, value: hunter2}], queryParams: [{name: k, value: hunter2}]}]}]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: old, annotations: {hostwarden.io/public: hunter2}},
  spec: {parentRefs: [{name: edge}], hostnames: [old.corp.test],
    rules: [{filters: [{type: RequestRedirect, requestRedirect: {hostname: hunter2.test, path: {replaceFullPath: /hunter2}}}]}]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: GRPCRoute, metadata: {name: rpc}, spec: {parentRefs: [{name: edge}], hostnames: [rpc.corp.test],
  rules: [{matches: [{method: {service: a.B}, headers: [{name: x-key, value: hunter2}]}]}]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: TLSRoute, metadata: {name: db}, spec: {parentRefs: [{name: edge}], hostnames: [db.corp.test]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: eg}, spec: {parentRefs: [{name: envoy}], hostnames: [eg.corp.test]}}
--- {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: ops}, spec: {parentRefs: [{name: edge}], hostnames: [ops.corp.test]}}
--- {apiVersion: hostwarden.io/v1alpha1, kind: AuthPolicy, metadata: {name: api}, spec: {targetRef: {kind: HTTPRoute, name: api},
  rules: [{paths: [/v1/*]}], authScheme: {patterns: {p: [{selector: a, operator: eq, value: hunter2}]},
    authentication: {sso: {jwt: {issuerUrl: "https://hunter2.test"}}, keys: {apiKey: {selector: {matchLabels: {a: hunter2}}}},
      introspection: {oauth2Introspection: {endpoint: "https://hunter2.test"}},
      probe: {anonymous: {}, when: [{selector: request.headers.x-probe, operator: eq, value: hunter2}]}},
    response: {success: {headers: {x-token: {plain: {value: hunter2}}}}}}},
  status: {hosts: [api.corp.test], lastGood: {authScheme: {a: hunter2}},
    conditions: [{type: Enforced, status: "True", reason: Enforced, message: "https://sso.test/?token=hunter2"}]}}
--- {apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: shop}, spec: {ingressClassName: contour,
  virtualhost: {fqdn: shop.corp.test, tls: {secretName: hunter2}, authorization: {authPolicy: {context: {token: hunter2}}},
    jwtProviders: [{name: hunter2, remoteJWKS: {uri: "https://hunter2.test"}}]},
  includes: [{name: cart, conditions: [{prefix: /cart}, {header: {name: x-key, exact: hunter2}}]}],
  routes: [{conditions: [{queryParameter: {name: k, exact: hunter2}}], services: [{name: shop}], requestHeadersPolicy: {set: [{value: hunter2}]}}]}}
--- {apiVersion: projectcontour.io/v1, kind: HTTPProxy, metadata: {name: cart},
  spec: {routes: [{authPolicy: {disabled: true}}, {directResponsePolicy: {body: hunter2}}]}}
--- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: wiki, labels: {a: hunter2}, annotations: {
    nginx.ingress.kubernetes.io/auth-url: "https://sso.test/?token=hunter2", nginx.ingress.kubernetes.io/server-alias: docs.corp.test,
    nginx.ingress.kubernetes.io/configuration-snippet: hunter2, nginx.ingress.kubernetes.io/server-snippet: hunter2,
    kubectl.kubernetes.io/last-applied-configuration: hunter2}},
  spec: {ingressClassName: nginx, tls: [{hosts: [wiki.corp.test], secretName: hunter2}],
    rules: [{host: wiki.corp.test, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: wiki}}}]}}]}}
--- {apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: web}, spec: {host: web.corp.test, to: {name: web}, tls: {key: hunter2, certificate: hunter2}}}
--- {apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: vs}, spec: {hosts: [vs.corp.test], gateways: [classic],
  http: [{match: [{uri: {prefix: /}, headers: {x-key: {exact: hunter2}}, authority: {exact: hunter2}}],
    route: [{destination: {host: app}}], headers: {request: {set: {a: hunter2}}}}]}}
--- {apiVersion: gateway.envoyproxy.io/v1alpha1, kind: SecurityPolicy, metadata: {name: eg}, spec: {targetRefs: [{kind: HTTPRoute, name: eg}],
  oidc: {clientID: hunter2}}}
--- {apiVersion: kuadrant.io/v1, kind: AuthPolicy, metadata: {name: rpc}, spec: {targetRef: {kind: GRPCRoute, name: rpc},
  when: [{predicate: hunter2}], rules: {authentication: {sso: {jwt: {issuerUrl: "https://hunter2.test"}}}}}}
--- {apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {name: ops}, spec: {targetRefs: [{kind: Gateway, name: edge}],
  rules: [{to: [{operation: {hosts: [ops.corp.test]}}], from: [{source: {requestPrincipals: [hunter2]}}],
    when: [{key: "request.headers[x-key]", values: [hunter2]}]}]}}
--- {apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: classic}, spec: {selector: {istio: ingressgateway},
  servers: [{hosts: [vs.corp.test], tls: {credentialName: hunter2}}]}}
