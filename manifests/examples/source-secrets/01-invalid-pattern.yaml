# The pattern lacks a path, so it matches nothing, and the Secret gets a Warning Event.
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: partner
  annotations:
    build.openshift.io/source-secret-match-uri-1: https://git.partner.example
stringData: {username: builder, password: change-me}
