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
