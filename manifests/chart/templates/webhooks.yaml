{{- if or (has "fqdn" .Values.features) (has "auth" .Values.features) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "hostwarden.webhookMeta" . }}
# Deletes, status writes and updates that no rule looks at never reach hostwarden, so they work while
# it is down. The API server raises an object's generation exactly when its spec changes.
webhooks:
{{- if has "fqdn" .Values.features }}
{{- include "hostwarden.fqdn.webhooks" . }}
{{- end }}
{{- if has "auth" .Values.features }}
{{- include "hostwarden.auth.webhooks" . }}
{{- end }}
{{- end }}
{{- if include "hostwarden.source-secrets.on" . }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "hostwarden.webhookMeta" . }}
webhooks:
{{- include "hostwarden.source-secrets.webhooks" . }}
{{- end }}
