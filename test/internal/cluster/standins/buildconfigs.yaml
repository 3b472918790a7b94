# A stand-in for OpenShift's BuildConfig, which is an aggregated API there. It declares the fields
# that hostwarden reads or writes, and keeps all others.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buildconfigs.build.openshift.io
spec:
  group: build.openshift.io
  scope: Namespaced
  names: {kind: BuildConfig, plural: buildconfigs, singular: buildconfig, shortNames: [bc]}
  versions:
  - name: v1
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
                    properties:
                      uri: {type: string}
                  sourceSecret:
                    type: object
                    properties:
                      name: {type: string}
