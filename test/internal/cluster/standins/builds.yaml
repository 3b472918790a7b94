# A stand-in for Shipwright's Build. It declares the fields that hostwarden reads or writes, and
# keeps all others.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: builds.shipwright.io
spec:
  group: shipwright.io
  scope: Namespaced
  names: {kind: Build, plural: builds, singular: build}
  versions:
  - name: v1beta1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              source:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties:
                  git:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    required: [url]
                    properties:
                      url: {type: string}
                      cloneSecret: {type: string}
