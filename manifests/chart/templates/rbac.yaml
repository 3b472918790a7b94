{{- $fqdn := has "fqdn" .Values.features -}}
{{- $auth := has "auth" .Values.features -}}
{{- $ownCA := eq .Values.certificates.source "self-managed" -}}
{{- $pathToken := include "hostwarden.pathToken" . -}}
{{- $ledger := and $fqdn (eq .Values.fqdn.reservations "cluster") -}}
apiVersion: v1
kind: ServiceAccount
{{ include "hostwarden.meta" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "hostwarden.clusterMeta" . }}
rules:
{{- range $job := list "fqdn" "auth" "source-secrets" }}
{{- if has $job (include "hostwarden.features" $ | splitList ",") }}
{{- include (printf "hostwarden.%s.rules" $job) $ }}
{{- end }}
{{- end }}
# Warnings on duplicate hosts, AuthPolicies and invalid URI patterns.
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- if $ownCA }}
# The caBundle and the paths of its own webhooks.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  resourceNames: [hostwarden]
  verbs: [get, list, watch, patch]
{{- end }}
{{- if $pathToken }}
# The paths at which any configuration calls it.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "hostwarden.clusterMeta" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: hostwarden}
{{ include "hostwarden.subject" . }}
{{- if or $ledger $auth $ownCA }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "hostwarden.meta" . }}
# Kubernetes cannot limit create to a name.
rules:
{{- if $ledger }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [hostwarden-reservations]
  verbs: [get, list, watch, update]
{{- end }}
{{- if $auth }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [hostwarden-leader]
  verbs: [get, update]
{{- end }}
{{- if or $ledger $auth }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
{{- end }}
{{- if $ownCA }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [hostwarden-ca]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
{{- end }}
{{- if $pathToken }}
# Whether every replica answers a path with a token.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "hostwarden.meta" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hostwarden}
{{ include "hostwarden.subject" . }}
{{- end }}
