# Each Secret says which repositories it opens. The credentials are placeholders.
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: corporate
  annotations:
    build.openshift.io/source-secret-match-uri-1: https://*.mycorp.example/*
stringData: {username: builder, password: change-me}
---
# Its pattern is longer, so on this host it overrides the one above.
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: dev1
  annotations:
    build.openshift.io/source-secret-match-uri-1: https://dev1.mycorp.example/*
stringData: {username: builder, password: change-me}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/ssh-auth
metadata:
  name: deploy-key
  annotations:
    build.openshift.io/source-secret-match-uri-1: ssh://git.mycorp.example/shop/*
stringData: {ssh-privatekey: change-me}
