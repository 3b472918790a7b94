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
