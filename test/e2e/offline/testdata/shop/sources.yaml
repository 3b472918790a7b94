apiVersion: v1
kind: Secret
type: kubernetes.io/ssh-auth
metadata:
  name: key
  annotations:
    build.openshift.io/source-secret-match-uri-1: "ssh://git.mycorp.example/org/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/ssh-auth
metadata:
  name: key-twin
  annotations:
    build.openshift.io/source-secret-match-uri-1: "ssh://git.mycorp.example/*.git"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: v1
kind: Secret
metadata:
  name: ca
  annotations:
    build.openshift.io/source-secret-match-uri-1: "*://*.mycorp.example/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/basic-auth
metadata:
  name: password
  annotations:
    build.openshift.io/source-secret-match-uri-1: "*://git.mycorp.example/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/ssh-auth
metadata:
  name: partner
  annotations:
    build.openshift.io/source-secret-match-uri-1: "ssh://git.partner.example/*"
    build.openshift.io/source-secret-match-uri-2: "ssh://git.mycorp.example/partner/*"
stringData: {password: hunter2, ssh-privatekey: hunter2}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: web}
spec: {source: {git: {uri: "https://me:hunter2@git.mycorp.example/org/web.git"}}}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: docs}
spec: {source: {git: {uri: "https://public.example/docs.git"}}}
