{{- if or (has "fqdn" .Values.features) (has "auth" .Values.features) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "hostwarden.webhookMeta" . }}
# Deletes, status writes and updates that no rule looks at never reach hostwarden, so they work while
# it is down. The API server raises an object's generation exactly when its spec changes.
webhooks:
{{- if has "fqdn" .Values.features }}
- name: httpproxies.hostwarden.io
  failurePolicy: {{ eq .Values.fqdn.enforcement "warn" | ternary "Ignore" "Fail" }}
  sideEffects: NoneOnDryRun
  {{- include "hostwarden.webhookClient" (list . "/v1/validate") | nindent 2 }}
  rules:
  - {apiGroups: [projectcontour.io], apiVersions: [v1], resources: [httpproxies], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: spec-or-class-changes
    expression: >-
      oldObject == null || object.metadata.generation != oldObject.metadata.generation ||
      ['projectcontour.io/ingress.class', 'kubernetes.io/ingress.class'].exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
{{- end }}
{{- if has "auth" .Values.features }}
- name: authpolicies.hostwarden.io
  failurePolicy: Fail
  sideEffects: None
  {{- include "hostwarden.webhookClient" (list . "/v1/validate") | nindent 2 }}
  rules:
  - {apiGroups: [hostwarden.io], apiVersions: [v1alpha1], resources: [authpolicies], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
{{- end }}
{{- end }}
{{- if has "source-secrets" .Values.features }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "hostwarden.webhookMeta" . }}
webhooks:
- name: buildconfigs.hostwarden.io
  failurePolicy: Ignore
  sideEffects: None
  {{- include "hostwarden.webhookClient" (list . "/v1/mutate") | nindent 2 }}
  rules:
  - {apiGroups: [build.openshift.io], apiVersions: [v1], resources: [buildconfigs], operations: [CREATE]}
  matchConditions:
  - name: git-source-without-secret
    expression: object.?spec.?source.?git.hasValue() && !has(object.spec.source.sourceSecret)
- name: builds.hostwarden.io
  failurePolicy: Ignore
  sideEffects: None
  {{- include "hostwarden.webhookClient" (list . "/v1/mutate") | nindent 2 }}
  rules:
  - {apiGroups: [shipwright.io], apiVersions: [v1beta1], resources: [builds], operations: [CREATE]}
  matchConditions:
  - name: git-source-without-secret
    expression: object.?spec.?source.?git.hasValue() && !has(object.spec.source.git.cloneSecret)
{{- end }}
