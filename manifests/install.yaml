# Generated from manifests/chart by `make manifests`. Do not edit.
# The image is a placeholder: docs/install.md shows how to build yours and put it in.
apiVersion: v1
kind: Namespace
metadata:
  name: "hostwarden"
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    helm.sh/resource-policy: keep
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
rules:
# fqdn: it reads every kind that names hosts, and writes to none.
- apiGroups: [projectcontour.io]
  resources: [httpproxies]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [httproutes]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [grpcroutes]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [tlsroutes]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [listenersets]
  verbs: [get, list, watch]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [get, list, watch]
- apiGroups: [networking.istio.io]
  resources: [virtualservices]
  verbs: [get, list, watch]
- apiGroups: [networking.istio.io]
  resources: [gateways]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [hostwarden.io]
  resources: [domaingrants]
  verbs: [get, list, watch]
# auth: what it reads, and what it generates.
- apiGroups: [hostwarden.io]
  resources: [authpolicies]
  verbs: [get, list, watch]
- apiGroups: [hostwarden.io]
  resources: [authpolicies/status]
  verbs: [update]
# To tell a policy that was deleted from one that went with its CRD.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [authpolicies.hostwarden.io]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, httproutes, grpcroutes, listenersets, gatewayclasses]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
# A rule names a listener's port, and Envoy goes by the one that the Gateway's Service leads it to.
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
- apiGroups: [authorino.kuadrant.io]
  resources: [authconfigs]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [security.istio.io]
  resources: [authorizationpolicies]
  verbs: [get, list, watch, create, update, delete]
# The ValidatingAdmissionPolicy "hostwarden" limits what these may hold.
- apiGroups: [networking.istio.io]
  resources: [envoyfilters]
  verbs: [get, list, watch, create, update, delete]
# Warnings on duplicate hosts, AuthPolicies and invalid URI patterns.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
# The caBundle and the paths of its own webhooks.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  resourceNames: [hostwarden]
  verbs: [get, list, watch, patch]
# The paths at which any configuration calls it.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hostwarden}
subjects:
- kind: ServiceAccount
  name: hostwarden
  namespace: "hostwarden"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: authpolicies.hostwarden.io
  annotations:
    # Deleting the CRD deletes every policy. Their generated objects stay, and no longer follow their routes.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: hostwarden
    gateway.networking.k8s.io/policy: Direct
spec:
  group: hostwarden.io
  scope: Namespaced
  names:
    kind: AuthPolicy
    listKind: AuthPolicyList
    plural: authpolicies
    singular: authpolicy
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - {name: Kind, type: string, jsonPath: .spec.targetRef.kind}
    - {name: Target, type: string, jsonPath: .spec.targetRef.name}
    - {name: Hosts, type: string, jsonPath: .status.hosts}
    - {name: Accepted, type: string, jsonPath: '.status.conditions[?(@.type=="Accepted")].status'}
    - {name: Enforced, type: string, jsonPath: '.status.conditions[?(@.type=="Enforced")].status'}
    - {name: Accepted-Reason, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Accepted")].reason'}
    - {name: Enforced-Reason, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Enforced")].reason'}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: >-
          AuthPolicy guards an HTTPRoute, a GRPCRoute or a Gateway. From it hostwarden writes an Authorino AuthConfig, and
          for each Gateway the Istio objects that send the covered requests to Authorino, and let none pass without.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: Which requests are checked, and how.
            type: object
            required: [targetRef, authScheme]
            properties:
              targetRef:
                description: The route or Gateway to guard, in the policy's own namespace. It need not exist yet.
                type: object
                required: [kind, name]
                properties:
                  group:
                    description: The target's API group.
                    type: string
                    enum: [gateway.networking.k8s.io]
                    default: gateway.networking.k8s.io
                  kind:
                    description: The target's kind.
                    type: string
                    enum: [HTTPRoute, GRPCRoute, Gateway]
                  name:
                    description: The target's name.
                    type: string
                    minLength: 1
                    maxLength: 253
              rules:
                description: >-
                  The requests to check: those that match any rule. Without rules, all that the target matches.
                type: array
                maxItems: 128
                items:
                  description: Matches a request that matches one entry of each list that is given.
                  type: object
                  properties:
                    hosts:
                      description: >-
                        Hosts that the target serves, such as api.example.com or *.example.com, in lower case and
                        without a port. The default is all of the target's.
                      type: array
                      maxItems: 64
                      items: {type: string, maxLength: 253}
                    methods:
                      description: HTTP methods, in upper case. The default is all.
                      type: array
                      maxItems: 32
                      items: {type: string, maxLength: 32}
                    paths:
                      description: >-
                        Paths as Istio matches them: exact (/toys), by prefix (/toys*), by suffix (*.png), or by
                        template (/toys/{*}/parts/{**}). There are no regular expressions. The default is all.
                      type: array
                      maxItems: 128
                      items: {type: string, maxLength: 1024}
                    notPaths:
                      description: Paths that the rule leaves out, written as in paths.
                      type: array
                      maxItems: 128
                      items: {type: string, maxLength: 1024}
                    notMethods:
                      description: HTTP methods that the rule leaves out, such as OPTIONS.
                      type: array
                      maxItems: 32
                      items: {type: string, maxLength: 32}
                    ports:
                      description: Ports of the Gateway's listeners. The default is all that the target is served on.
                      type: array
                      maxItems: 64
                      items: {type: integer, format: int32, minimum: 1, maximum: 65535}
              overrides:
                description: For a Gateway's policy, whose route policies may override it on the hosts that it guards.
                type: object
                properties:
                  from:
                    description: >-
                      All namespaces, which is the default; the Same as this policy's; those that match the Selector; or None.
                    type: string
                    enum: [All, Same, Selector, None]
                  anonymous:
                    description: Whether an override may let a request through without a credential. The default is Allowed.
                    type: string
                    enum: [Allowed, Refused]
                  issuers:
                    description: >-
                      If set, an override may take nothing but JWTs from these issuers, each written as in a scheme's jwt.issuerUrl.
                    type: array
                    minItems: 1
                    maxItems: 32
                    items: {type: string, minLength: 1, maxLength: 2048}
                  selector:
                    description: Selects namespaces by their labels. It goes with from Selector.
                    type: object
                    x-kubernetes-map-type: atomic
                    properties:
                      matchLabels:
                        description: Labels that a namespace must have.
                        type: object
                        maxProperties: 64
                        additionalProperties: {type: string, maxLength: 63}
                      matchExpressions:
                        description: Requirements that a namespace's labels must meet.
                        type: array
                        maxItems: 64
                        items:
                          type: object
                          required: [key, operator]
                          properties:
                            key: {type: string, maxLength: 317}
                            operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                            values: {type: array, maxItems: 256, items: {type: string, maxLength: 63}}
              authScheme:
                description: >-
                  The spec of an Authorino AuthConfig v1beta3 without hosts, passed through whole; see
                  `kubectl explain authconfig.spec`. It must have authentication: spell anonymous access out.
                  Secrets that it names are looked up in the policy's namespace.
                type: object
                x-kubernetes-preserve-unknown-fields: true
          status:
            description: What hostwarden has made of the policy.
            type: object
            # Without it, Flux would take a policy that has no status yet for a healthy one.
            default: {observedGeneration: 0}
            properties:
              observedGeneration:
                description: The generation that the status speaks of.
                type: integer
                format: int64
              hosts:
                description: The hosts that this policy's scheme judges, sorted.
                type: array
                items: {type: string}
              ancestors:
                description: The status on each of the target's first 16 Gateways, as Gateway API asks of a policy.
                type: array
                maxItems: 16
                items:
                  type: object
                  required: [ancestorRef, controllerName]
                  properties:
                    ancestorRef:
                      description: The Gateway.
                      type: object
                      properties:
                        group: {type: string}
                        kind: {type: string}
                        namespace: {type: string}
                        name: {type: string}
                    controllerName: {description: Always hostwarden.io/authpolicy., type: string}
                    conditions:
                      description: The policy's own conditions.
                      type: array
                      items:
                        type: object
                        required: [type, status, reason, message, lastTransitionTime]
                        properties:
                          type: {type: string, maxLength: 316}
                          status: {type: string, enum: ["True", "False", Unknown]}
                          reason: {type: string, maxLength: 1024}
                          message: {type: string, maxLength: 32768}
                          observedGeneration: {type: integer, format: int64, minimum: 0}
                          lastTransitionTime: {type: string, format: date-time}
              conflictsWith:
                description: The policy that judges this one's target in its place, as namespace/name.
                type: array
                items: {type: string}
              lastGood:
                description: The latest target that was attached. It stays guarded until a new target in the spec is.
                type: object
                properties:
                  targetRef:
                    description: That target.
                    type: object
                    properties:
                      group: {type: string}
                      kind: {type: string}
                      name: {type: string}
              conditions:
                description: >-
                  Accepted says whether the spec is valid, and its target attached and its own. Enforced says whether its
                  objects are written and Authorino judges by its current scheme. Ready is true if both are.
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [type]
                items:
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type: {description: 'Accepted, Enforced or Ready.', type: string, maxLength: 316}
                    status: {description: Whether the condition holds., type: string, enum: ["True", "False", Unknown]}
                    reason: {description: 'The cause, in one word.', type: string, maxLength: 1024}
                    message: {description: The cause and the way out., type: string, maxLength: 32768}
                    observedGeneration: {description: The generation that the condition speaks of., type: integer, format: int64, minimum: 0}
                    lastTransitionTime: {description: When the status last changed., type: string, format: date-time}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: domaingrants.hostwarden.io
  annotations:
    # Deleting the CRD deletes every grant, and so frees every domain.
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/name: hostwarden
spec:
  group: hostwarden.io
  scope: Cluster
  names:
    kind: DomainGrant
    listKind: DomainGrantList
    plural: domaingrants
    singular: domaingrant
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - {name: Domain, type: string, jsonPath: .spec.domain}
    - {name: Namespaces, type: string, jsonPath: .spec.namespaces}
    - {name: Selector, type: string, jsonPath: .spec.namespaceSelector}
    - {name: Per-Namespace, type: boolean, jsonPath: .spec.perNamespace}
    - {name: Shared, type: boolean, jsonPath: .spec.shared}
    - {name: Exact, type: boolean, jsonPath: .spec.exact}
    - {name: Paths, type: string, jsonPath: .spec.paths}
    - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    schema:
      openAPIV3Schema:
        description: >-
          DomainGrant gives a domain to some namespaces, and so keeps the others from its hosts. The longest
          granted domain over a host decides, and grants of one domain add up.
        type: object
        required: [spec]
        properties:
          apiVersion: {type: string}
          kind: {type: string}
          metadata: {type: object}
          spec:
            description: The domain, and who may use it.
            type: object
            required: [domain]
            x-kubernetes-validations:
            - rule: has(self.namespaces) || has(self.namespaceSelector) || self.perNamespace
              message: must have namespaces, namespaceSelector or perNamespace; an empty list of namespaces closes the domain to all
            - rule: "!(self.perNamespace && self.shared)"
              message: perNamespace gives each host to one namespace, so shared cannot be set with it
            - rule: "!(self.perNamespace && has(self.paths))"
              message: perNamespace gives each host to one namespace, so paths cannot be set with it
            - rule: "!(self.perNamespace && has(self.exact) && self.exact)"
              message: perNamespace gives names below the domain, so exact cannot be set with it
            properties:
              domain:
                description: A lower-case DNS name with no wildcard. The grant is for this name and, unless it is exact, all below it.
                type: string
                maxLength: 253
                x-kubernetes-validations:
                - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$')
                  message: must be a lower-case DNS name such as shop.example.com, with no wildcard
              namespaces:
                description: The namespaces that may use the domain, besides those that namespaceSelector selects.
                type: array
                maxItems: 1024
                x-kubernetes-list-type: set
                items: {type: string, maxLength: 63, pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'}
              namespaceSelector:
                description: Selects, by their labels, namespaces that may use the domain. An empty selector selects all.
                type: object
                x-kubernetes-map-type: atomic
                properties:
                  matchLabels:
                    description: Labels that a namespace must have.
                    type: object
                    maxProperties: 32
                    additionalProperties: {type: string, maxLength: 63, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'}
                    x-kubernetes-validations:
                    - rule: self.all(key, key.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: every key must be the name of a label
                  matchExpressions:
                    description: Requirements that a namespace's labels must meet.
                    type: array
                    maxItems: 32
                    items:
                      type: object
                      required: [key, operator]
                      x-kubernetes-validations:
                      - rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                        message: In and NotIn need values, and Exists and DoesNotExist take none
                      properties:
                        key:
                          description: The name of a label.
                          type: string
                          maxLength: 317
                          pattern: '^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
                        operator:
                          description: How the label relates to the values.
                          type: string
                          enum: [In, NotIn, Exists, DoesNotExist]
                        values:
                          description: The values for In and NotIn.
                          type: array
                          maxItems: 1024
                          items: {type: string, maxLength: 63, pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'}
              perNamespace:
                description: >-
                  Gives each namespace NAME only NAME.domain and all below it. With neither namespaces nor
                  namespaceSelector, that holds for every namespace.
                type: boolean
                default: false
              shared:
                description: Lets the grant's namespaces split one host between them. A host still has at most one root HTTPProxy.
                type: boolean
                default: false
              exact:
                description: Gives only the name itself. Exact grants of a name decide over it alone, and over nothing below it.
                type: boolean
              paths:
                description: >-
                  Gives only these prefixes of each host, by whole segments. The longest granted prefix decides, and the
                  grants of a domain then share its hosts. A grant without paths counts as one for /.
                type: array
                minItems: 1
                maxItems: 256
                x-kubernetes-list-type: set
                items: {type: string, maxLength: 1024, pattern: '^/([.]*[-A-Za-z0-9_~:@+=,][-A-Za-z0-9_~:@+=,.]*(/|$))*$'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hostwarden
  namespace: "hostwarden"
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: hostwarden
---
# A review waits for hostwarden's own requests. In a shared priority level those would queue behind
# the very writes that wait for the review.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 32, handSize: 4, queueLengthLimit: 100}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hostwarden
  namespace: "hostwarden"
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
# Kubernetes cannot limit create to a name.
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [hostwarden-reservations]
  verbs: [get, list, watch, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [hostwarden-leader]
  verbs: [get, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [hostwarden-ca]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
# Whether every replica answers a path with a token.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hostwarden
  namespace: "hostwarden"
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hostwarden}
subjects:
- kind: ServiceAccount
  name: hostwarden
  namespace: "hostwarden"
---
apiVersion: v1
kind: Service
metadata:
  name: hostwarden
  namespace: "hostwarden"
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  selector:
    app.kubernetes.io/name: hostwarden
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: ops, port: 8080, targetPort: ops}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hostwarden
  namespace: "hostwarden"
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
---
# RBAC cannot say what an EnvoyFilter may hold, and one that may hold anything controls every gateway.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [networking.istio.io], apiVersions: ["*"], resources: [envoyfilters], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
  - name: by-hostwarden
    expression: request.userInfo.username == 'system:serviceaccount:hostwarden:hostwarden'
  variables:
  - name: filters
    expression: "'type.googleapis.com/envoy.extensions.filters.'"
  - name: proxy
    expression: >-
      {'proxyVersion': r'^(1\.(2[7-9]|[3-9][0-9])|[2-9])'}
  - name: basePatches
    expression: >-
      [['NETWORK_FILTER', 'MERGE', ''], ['HTTP_FILTER', 'INSERT_BEFORE', 'envoy.filters.http.router'],
      ['HTTP_FILTER', 'INSERT_BEFORE', 'envoy.filters.http.ext_authz'], ['HTTP_FILTER', 'INSERT_BEFORE', 'envoy.filters.http.rbac']].map(form, {
      'applyTo': dyn(form[0]),
      'match': dyn({'context': dyn('GATEWAY'), 'proxy': dyn(variables.proxy), 'listener': dyn({'filterChain': {'filter': form[2] == '' ?
      {'name': dyn('envoy.filters.network.http_connection_manager')} :
      {'name': dyn('envoy.filters.network.http_connection_manager'), 'subFilter': dyn({'name': form[2]})}}})}),
      'patch': dyn({'operation': dyn(form[1]), 'value': dyn(
      form[2] == '' ?
      {'typed_config': dyn({'strip_any_host_port': dyn(true),
      '@type': dyn(variables.filters + 'network.http_connection_manager.v3.HttpConnectionManager')})} :
      form[2] == 'envoy.filters.http.router' ?
      {'name': dyn('hostwarden.lock'), 'typed_config': dyn({'@type': variables.filters + 'http.rbac.v3.RBAC'})} :
      form[2] == 'envoy.filters.http.rbac' ?
      {'name': dyn('hostwarden.send'),
      'typed_config': dyn({'@type': dyn(variables.filters + 'http.rbac.v3.RBAC'), 'shadow_rules_stat_prefix': dyn('istio_ext_authz_')})} :
      {'name': dyn('hostwarden.paths'), 'typed_config': dyn({'@type': dyn(variables.filters + 'http.rbac.v3.RBAC'),
      'rules': dyn({'action': dyn('DENY'), 'policies': dyn({'unreadable-path': {
      'permissions': dyn([{'not_rule': {'url_path': {'path': {'safe_regex': {
      'regex': '/?(?:(?:[^/%]|%[0-9A-Fa-f]{2})(?:[^%]|%[0-9A-Fa-f]{2})*)?'}}}}}]),
      'principals': dyn([{'sourced_metadata': {'metadata_matcher': {'filter': dyn('envoy.filters.http.rbac'),
      'path': dyn([{'key': 'istio_ext_authz_shadow_effective_policy_id'}]),
      'value': dyn({'string_match': {'prefix': 'istio-ext-authz'}})}}}])}})})})})})})
  # A setting is a lookup key and a lock, for a route table, a virtual host or a route.
  - name: settings
    expression: "object == null ? [] : object.spec.configPatches.filter(p, !(p in variables.basePatches))"
  validations:
  - message: hostwarden may touch only EnvoyFilters of its own
    expression: >-
      [dyn(object), dyn(oldObject)].all(o, o == null || o.metadata.name.startsWith('hostwarden-') &&
      o.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'hostwarden')
  - message: an EnvoyFilter of hostwarden's must be for one Gateway
    expression: >-
      object == null || dyn(object.spec).size() == 2 && has(object.spec.configPatches) && has(object.spec.targetRefs) &&
      object.spec.targetRefs.map(t, t.kind) == ['Gateway']
  - message: hostwarden may write only its four fixed patches, and those that set a lookup key and a lock
    expression: >-
      variables.settings.all(p, p.applyTo in ['ROUTE_CONFIGURATION', 'VIRTUAL_HOST', 'HTTP_ROUTE'] &&
      p.match.context == 'GATEWAY' && dyn(p.match.proxy) == variables.proxy && dyn(p.patch).size() == 2 && p.patch.operation == 'MERGE' &&
      dyn(p.patch.value).all(field, field == 'typed_per_filter_config') &&
      'hostwarden.lock' in dyn(p.patch.value).typed_per_filter_config &&
      dyn(p.patch.value).typed_per_filter_config.all(name, name in ['hostwarden.lock', 'hostwarden.send', 'envoy.filters.http.ext_authz']))
  - message: a lock of hostwarden's may only deny
    expression: >-
      variables.settings.map(p, dyn(p.patch.value).typed_per_filter_config['hostwarden.lock']).all(lock,
      lock['@type'] == variables.filters + 'http.rbac.v3.RBACPerRoute' && (lock.size() == 1 ||
      lock.size() == 2 && lock.rbac.size() == 1 && lock.rbac.rules.size() == 2 && lock.rbac.rules.action == 'DENY' &&
      lock.rbac.rules.policies.all(name, name in ['unstamped', 'excess'])))
  - message: a route may send requests to be checked by shadow rules alone
    expression: >-
      variables.settings.map(p, dyn(p.patch.value).typed_per_filter_config).all(configs, !('hostwarden.send' in configs) ||
      [configs['hostwarden.send']].all(send, send.size() == 2 && send['@type'] == variables.filters + 'http.rbac.v3.RBACPerRoute' &&
      send.rbac.all(field, field == 'shadow_rules')))
  - message: hostwarden may set nothing of a check but one of its own lookup keys, and the open one on a whole host only with a lock
    expression: >-
      variables.settings.all(p, [dyn(p.patch.value).typed_per_filter_config].all(configs, !('envoy.filters.http.ext_authz' in configs) ||
      [configs['envoy.filters.http.ext_authz']].all(check,
      check.size() == 2 && check['@type'] == variables.filters + 'http.ext_authz.v3.ExtAuthzPerRoute' &&
      check.check_settings.size() == 1 && check.check_settings.context_extensions.size() == 1 &&
      (check.check_settings.context_extensions.host.startsWith('policy/') ||
      check.check_settings.context_extensions.host.startsWith('open/') &&
      (has(configs['hostwarden.lock'].rbac) || p.applyTo == 'HTTP_ROUTE' && p.match.routeConfiguration.vhost.route.name != '')))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  policyName: hostwarden
  validationActions: [Deny]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hostwarden
  namespace: "hostwarden"
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: hostwarden
  template:
    metadata:
      labels:
        app.kubernetes.io/name: hostwarden
        app.kubernetes.io/version: 0.4.0
        hostwarden.io/path-token: "true"
    spec:
      serviceAccountName: hostwarden
      enableServiceLinks: false
      # The shutdown delay, and then the longest that a review can take.
      terminationGracePeriodSeconds: 40
      # The image names its user, so that OpenShift is free to assign another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: hostwarden
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: hostwarden
      containers:
      - name: hostwarden
        image: "registry.example/hostwarden:0.4.0"
        imagePullPolicy: IfNotPresent
        args:
        - serve
        - --namespace=hostwarden
        - --features=fqdn,auth
        - "--ingress-classes=contour"
        - "--default-ingress-class="
        - --uniqueness=class
        - --reservations=cluster
        - --reservation-ttl=60s
        - --enforcement=deny
        - "--auth-provider=kuadrant-authorization"
        - --allow-catch-all-host=false
        - --listen=:8443
        - --ops-listen=:8080
        - --path-token
        - --shutdown-delay=5s
        - -v=0
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        ports:
        - {name: webhook, containerPort: 8443}
        - {name: ops, containerPort: 8080}
        readinessProbe:
          httpGet: {path: /readyz, port: ops}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: ops}
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: hostwarden}
  # The ledger's namespace is then a flow of its own.
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: hostwarden, namespace: "hostwarden"}
    resourceRules:
    - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: hostwarden
  labels:
    app.kubernetes.io/name: hostwarden
    app.kubernetes.io/version: "0.4.0"
    # Otherwise AKS edits the selectors, and a namespace escapes the webhooks by giving itself the label control-plane.
    admissions.enforcer/disabled: "true"
# Deletes, status writes and updates that no rule looks at never reach hostwarden, so they work while
# it is down. The API server raises an object's generation exactly when its spec changes.
webhooks:
- name: httpproxies.hostwarden.io
  failurePolicy: Fail
  admissionReviewVersions: [v1]
  timeoutSeconds: 10
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [projectcontour.io], apiVersions: [v1], resources: [httpproxies], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","projectcontour.io/ingress.class","kubernetes.io/ingress.class"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: ingresses.hostwarden.io
  failurePolicy: Fail
  admissionReviewVersions: [v1]
  timeoutSeconds: 10
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE]}
  # A write to the status of this kind can change its annotations. No other meets the condition below.
  - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses/status], operations: [UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.?spec != oldObject.?spec ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","nginx.ingress.kubernetes.io/rewrite-target","nginx.ingress.kubernetes.io/server-snippet","nginx.ingress.kubernetes.io/configuration-snippet","nginx.ingress.kubernetes.io/server-alias","nginx.ingress.kubernetes.io/from-to-www-redirect","nginx.ingress.kubernetes.io/app-root","nginx.ingress.kubernetes.io/auth-tls-secret","nginx.ingress.kubernetes.io/proxy-ssl-secret","nginx.ingress.kubernetes.io/ssl-ciphers","nginx.ingress.kubernetes.io/ssl-prefer-server-ciphers","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target","projectcontour.io/ingress.class","kubernetes.io/ingress.class","cert-manager.io/issuer","cert-manager.io/cluster-issuer","kubernetes.io/tls-acme","nginx.ingress.kubernetes.io/use-regex","nginx.ingress.kubernetes.io/ssl-passthrough"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  - name: served-by-a-contour
    expression: >-
      [object.metadata.?annotations[?'projectcontour.io/ingress.class'],
      object.metadata.?annotations[?'kubernetes.io/ingress.class'],
      object.?spec.?ingressClassName].exists(class, class.orValue('') in ["contour"]) ||
      object.?spec.?ingressClassName.orValue('') == '' && object.metadata.?annotations[?'projectcontour.io/ingress.class'].or(
      object.metadata.?annotations[?'kubernetes.io/ingress.class']).orValue('') == ''
- name: ingress.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE]}
  # A write to the status of this kind can change its annotations. No other meets the condition below.
  - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses/status], operations: [UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.?spec != oldObject.?spec ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","nginx.ingress.kubernetes.io/rewrite-target","nginx.ingress.kubernetes.io/server-snippet","nginx.ingress.kubernetes.io/configuration-snippet","nginx.ingress.kubernetes.io/server-alias","nginx.ingress.kubernetes.io/from-to-www-redirect","nginx.ingress.kubernetes.io/app-root","nginx.ingress.kubernetes.io/auth-tls-secret","nginx.ingress.kubernetes.io/proxy-ssl-secret","nginx.ingress.kubernetes.io/ssl-ciphers","nginx.ingress.kubernetes.io/ssl-prefer-server-ciphers","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target","projectcontour.io/ingress.class","kubernetes.io/ingress.class","cert-manager.io/issuer","cert-manager.io/cluster-issuer","kubernetes.io/tls-acme","nginx.ingress.kubernetes.io/use-regex","nginx.ingress.kubernetes.io/ssl-passthrough"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
  - name: served-by-no-contour
    expression: >-
      !([object.metadata.?annotations[?'projectcontour.io/ingress.class'],
      object.metadata.?annotations[?'kubernetes.io/ingress.class'],
      object.?spec.?ingressClassName].exists(class, class.orValue('') in ["contour"]) ||
      object.?spec.?ingressClassName.orValue('') == '' && object.metadata.?annotations[?'projectcontour.io/ingress.class'].or(
      object.metadata.?annotations[?'kubernetes.io/ingress.class']).orValue('') == '')
- name: httproute.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [gateway.networking.k8s.io], apiVersions: [v1], resources: [httproutes], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: grpcroute.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [gateway.networking.k8s.io], apiVersions: [v1], resources: [grpcroutes], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: tlsroute.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [gateway.networking.k8s.io], apiVersions: [v1, v1alpha3, v1alpha2], resources: [tlsroutes], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: gateway.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [gateway.networking.k8s.io], apiVersions: [v1], resources: [gateways], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: listenerset.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [gateway.networking.k8s.io], apiVersions: [v1], resources: [listenersets], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: route.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [route.openshift.io], apiVersions: [v1], resources: [routes], operations: [CREATE, UPDATE]}
  # A write to the status of this kind can change its annotations. No other meets the condition below.
  - {apiGroups: [route.openshift.io], apiVersions: [v1], resources: [routes/status], operations: [UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.?spec != oldObject.?spec ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: virtualservice.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [networking.istio.io], apiVersions: [v1, v1beta1, v1alpha3], resources: [virtualservices], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname","external-dns.kubernetes.io/target","external-dns.alpha.kubernetes.io/target"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: istio-gateway.grants.hostwarden.io
  failurePolicy: Ignore
  admissionReviewVersions: [v1]
  timeoutSeconds: 3
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  sideEffects: NoneOnDryRun
  rules:
  - {apiGroups: [networking.istio.io], apiVersions: [v1, v1beta1, v1alpha3], resources: [gateways], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      object.metadata.generation != oldObject.metadata.generation ||
      ["external-dns.kubernetes.io/hostname","external-dns.alpha.kubernetes.io/hostname"].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
- name: authpolicies.hostwarden.io
  failurePolicy: Fail
  sideEffects: None
  admissionReviewVersions: [v1]
  timeoutSeconds: 10
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/validate
  rules:
  - {apiGroups: [hostwarden.io], apiVersions: [v1alpha1], resources: [authpolicies], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
# What this one refuses opens nothing if it is stored all the same, so routes can be written while hostwarden is down.
- name: budget.hostwarden.io
  failurePolicy: Ignore
  sideEffects: None
  admissionReviewVersions: [v1]
  timeoutSeconds: 10
  clientConfig:
    service:
      name: hostwarden
      namespace: "hostwarden"
      port: 443
      path: /v1/budget
  rules:
  - apiGroups: [gateway.networking.k8s.io]
    apiVersions: [v1]
    resources: [gateways, listenersets, httproutes, grpcroutes]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
