# The defaults of release 0.1.0.

image:
  # A placeholder that resolves nowhere: build the image and name your own registry.
  repository: registry.example/hostwarden
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

features: [fqdn, auth, source-secrets]

fqdn:
  ingressClasses: [contour]
  defaultIngressClass: ""
  uniqueness: class
  reservations: cluster
  reservationTTL: 60s
  enforcement: deny

auth:
  provider: kuadrant-authorization
  allowCatchAllHost: false

certificates:
  source: self-managed
  issuerRef: {}
  secretName: hostwarden-tls
  caBundle: ""
  clientCAConfigMap: ""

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
webhookTimeoutSeconds: 10

flowSchema:
  enabled: true

networkPolicy:
  enabled: false
  apiServerCIDRs: []
  apiServerPorts: [443, 6443]
  metricsFrom: []

serviceMonitor:
  enabled: false
  labels: {}

prometheusRule:
  enabled: false
  labels: {}
