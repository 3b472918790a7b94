apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: hasty}
spec: {source: {git: {uri: "https://late.example/app.git"}}}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: late
  annotations:
    build.openshift.io/source-secret-match-uri-1: "https://late.example/*"
    build.openshift.io/source-secret-match-uri-2: "https://me:hunter2@late.example/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: v1
kind: Secret
type: example.com/token
metadata:
  name: registry
  annotations:
    build.openshift.io/source-secret-match-uri-1: "*://*/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: odd}
spec: {source: {git: {uri: "https://me:hunter2#@late.example/app.git"}}}
