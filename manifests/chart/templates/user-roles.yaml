{{- if and (.Values.aggregatedRoles).enabled (has "auth" .Values.features) }}
# Not for the role "view", since a scheme may hold a secret. A policy's status is hostwarden's alone to
# write, and DomainGrants are the platform's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hostwarden-namespace-admin
  labels:
    {{- include "hostwarden.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
- apiGroups: [hostwarden.io]
  resources: [authpolicies]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
{{- if (.Values.readerRole).enabled }}
---
# What the commands need beyond a team's own namespace. It shows no AuthPolicy, AuthConfig, route or Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hostwarden-reader
  labels:
    {{- include "hostwarden.labels" . | nindent 4 }}
rules:
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [hostwarden]
  verbs: [get, list]
- apiGroups: [hostwarden.io]
  resources: [domaingrants]
  verbs: [get, list]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, gatewayclasses, listenersets]
  verbs: [get, list]
- apiGroups: [networking.istio.io]
  resources: [gateways]
  verbs: [get, list]
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [get, list]
# Grants and listeners select namespaces by their labels.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list]
{{- with .Values.readerRole.groups }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hostwarden-reader
  labels:
    {{- include "hostwarden.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hostwarden-reader}
subjects:
{{- range . }}
- {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
{{- end }}
{{- end }}
{{- end }}
