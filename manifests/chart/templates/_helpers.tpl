{{/* Names are fixed: a cluster has one hostwarden, since two would keep two ledgers. */}}

{{/* `helm upgrade --reuse-values` brings no new default, so a value that 0.1.0 lacks may be missing. */}}

{{- define "hostwarden.webhookPort" }}{{ (.Values.ports).webhook | default 8443 | int }}{{ end }}
{{- define "hostwarden.opsPort" }}{{ (.Values.ports).ops | default 8080 | int }}{{ end }}

{{/* Gives "true" or nothing. The token needs the right to patch the webhook configurations, which comes with our own CA. */}}
{{- define "hostwarden.pathToken" -}}
{{- if and (eq .Values.certificates.source "self-managed") (dig "enabled" true (.Values.pathToken | default dict)) }}true{{ end }}
{{- end }}

{{/* Gives the jobs that run, with commas between them. */}}
{{- define "hostwarden.features" -}}
{{ ternary .Values.features (without .Values.features "source-secrets") (eq (include "hostwarden.source-secrets.on" .) "true") | join "," }}
{{- end }}

{{- define "hostwarden.selector" -}}
app.kubernetes.io/name: hostwarden
{{- end }}

{{- define "hostwarden.labels" -}}
{{ include "hostwarden.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
{{- end }}

{{- define "hostwarden.clusterMeta" -}}
metadata:
  name: hostwarden
  labels:
    {{- include "hostwarden.labels" . | nindent 4 }}
{{- end }}

{{- define "hostwarden.meta" -}}
metadata:
  name: hostwarden
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "hostwarden.labels" . | nindent 4 }}
{{- end }}

{{- define "hostwarden.subject" -}}
subjects:
- kind: ServiceAccount
  name: hostwarden
  namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "hostwarden.webhookMeta" -}}
{{ include "hostwarden.clusterMeta" . }}
    # Otherwise AKS edits the selectors, and a namespace escapes the webhooks by giving itself the label control-plane.
    admissions.enforcer/disabled: "true"
{{- if eq .Values.certificates.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/hostwarden
{{- end }}
{{- end }}

{{/* Takes the arguments of hostwarden.webhookClient, and gives JSON or nothing. */}}
{{- define "hostwarden.namespaceSelector" -}}
{{- $selector := (index . 0).Values.namespaceSelector | default dict | deepCopy }}
{{- with slice . 2 | first }}
{{- $named := dict "key" "kubernetes.io/metadata.name" "operator" "In" "values" . }}
{{- $_ := set $selector "matchExpressions" (append ($selector.matchExpressions | default list) $named) }}
{{- end }}
{{- with $selector }}{{ toJson . }}{{ end }}
{{- end }}

{{/* Takes the root context, a path, and optionally the only namespaces that the webhook is for. */}}
{{- define "hostwarden.webhookClient" -}}
{{- $ := index . 0 -}}
admissionReviewVersions: [v1]
timeoutSeconds: {{ $.Values.webhookTimeoutSeconds }}
{{- with include "hostwarden.namespaceSelector" . }}
namespaceSelector: {{ . }}
{{- end }}
clientConfig:
  service:
    name: hostwarden
    namespace: {{ $.Release.Namespace | quote }}
    port: {{ $.Values.servicePort }}
    path: {{ index . 1 }}
  {{- if eq $.Values.certificates.source "secret" }}
  caBundle: {{ required "certificates.source=secret needs certificates.caBundle, the PEM of the CA that issued the certificate" $.Values.certificates.caBundle | b64enc }}
  {{- end }}
{{- end }}

{{/* Refuses what the schema cannot explain well. */}}
{{- define "hostwarden.validate" -}}
{{- include "hostwarden.fqdn.validate" . }}
{{- include "hostwarden.source-secrets.validate" . }}
{{- if eq (include "hostwarden.webhookPort" .) (include "hostwarden.opsPort" .) }}
  {{- fail "ports.webhook and ports.ops must differ" }}
{{- end }}
{{- range .Values.extraArgs }}
  {{- if regexMatch "^--?(reservations|features|host-kinds|source-kinds|source-namespaces|auth-gateway-filter|auth-plain-hosts|namespace|webhook-config-name|path-token|tls-cert-file|tls-key-file|listen|ops-listen)(=|$)" . }}
    {{- fail (printf "extraArgs must not hold %q: other objects of the chart depend on that flag, so use its value instead" .) }}
  {{- end }}
{{- end }}
{{- end }}
