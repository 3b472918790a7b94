{{- if include "hostwarden.source-secrets.on" . }}
{{- range $namespace := (.Values.sourceSecrets).namespaces }}
{{- range $kind := list "Role" "RoleBinding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: hostwarden-source-secrets
  namespace: {{ quote $namespace }}
  labels:
    {{- include "hostwarden.labels" $ | nindent 4 }}
{{- if eq $kind "Role" }}
# It asks for metadata alone, but these verbs allow reading the data of every Secret here.
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: hostwarden-source-secrets}
{{ include "hostwarden.subject" $ }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
