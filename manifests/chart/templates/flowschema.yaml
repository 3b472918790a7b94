{{- if .Values.flowSchema.enabled }}
# A review waits for hostwarden's own requests. In a shared priority level those would queue behind
# the very writes that wait for the review.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
{{ include "hostwarden.clusterMeta" . }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 20
    lendablePercent: 0
    limitResponse:
      type: Queue
      queuing: {queues: 32, handSize: 4, queueLengthLimit: 100}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ include "hostwarden.clusterMeta" . }}
spec:
  matchingPrecedence: 500
  priorityLevelConfiguration: {name: hostwarden}
  # The ledger's namespace is then a flow of its own.
  distinguisherMethod: {type: ByNamespace}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: hostwarden, namespace: {{ .Release.Namespace | quote }}}
    resourceRules:
    - {verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}
{{- end }}
