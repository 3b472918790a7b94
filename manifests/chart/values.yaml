# docs/reference.md describes every value.

image:
  # A placeholder that resolves nowhere: build the image and name your own registry.
  repository: registry.example/hostwarden
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

features: [fqdn, auth, source-secrets]
platformNamespaces: []

fqdn:
  ingressClasses: [contour]
  defaultIngressClass: ""
  uniqueness: class
  reservations: cluster
  reservationTTL: 60s
  enforcement: deny
  hostKinds: []
  ungrantedHosts: allow
  contourGateways: []
  routeDomains: []
  warnNamespaces: ""

auth:
  provider: kuadrant-authorization
  allowCatchAllHost: false
  gateways: []
  configLabels: {}

sourceSecrets:
  kinds: [BuildConfig, Build]
  # The job runs only with one of these two, since it can read every Secret where it runs.
  namespaces: []
  allNamespaces: false

certificates:
  source: self-managed
  issuerRef: {}
  secretName: hostwarden-tls
  caBundle: ""
  clientCAConfigMap: ""

pathToken:
  enabled: true

replicas: 2
strategy: RollingUpdate
shutdownDelaySeconds: 5
logLevel: 0
extraArgs: []
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podLabels: {}
podAnnotations: {}

createNamespace: false
servicePort: 443
ports:
  webhook: 8443
  ops: 8080
webhookTimeoutSeconds: 10
namespaceSelector: {}

aggregatedRoles:
  enabled: false

readerRole:
  enabled: false
  groups: []

flowSchema:
  enabled: true

networkPolicy:
  enabled: false
  apiServerCIDRs: []
  apiServerPorts: [443, 6443]
  webhookFrom: []
  metricsFrom: []

serviceMonitor:
  enabled: false
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

grafanaDashboard:
  enabled: false
  labels: {}
