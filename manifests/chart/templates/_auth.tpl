{{/* What the auth job adds to the chart's objects. */}}

{{- define "hostwarden.auth.args" }}
- {{ printf "--auth-provider=%s" .Values.auth.provider | quote }}
- --allow-catch-all-host={{ .Values.auth.allowCatchAllHost }}
{{- with .Values.auth.gateways }}
- {{ printf "--auth-gateways=%s" (join "," .) | quote }}
{{- end }}
{{- with .Values.auth.configLabels }}
{{- $labels := list }}
{{- range $key, $value := . }}
{{- $labels = append $labels (printf "%s=%s" $key $value) }}
{{- end }}
- {{ printf "--auth-config-labels=%s" (join "," $labels) | quote }}
{{- end }}
{{- end }}

{{- define "hostwarden.auth.rules" }}
# auth: what it reads, and what it generates.
- apiGroups: [hostwarden.io]
  resources: [authpolicies]
  verbs: [get, list, watch]
- apiGroups: [hostwarden.io]
  resources: [authpolicies/status]
  verbs: [update]
# To tell a policy that was deleted from one that went with its CRD.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [authpolicies.hostwarden.io]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, httproutes, grpcroutes, listenersets, gatewayclasses]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
# A rule names a listener's port, and Envoy goes by the one that the Gateway's Service leads it to.
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
- apiGroups: [authorino.kuadrant.io]
  resources: [authconfigs]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [security.istio.io]
  resources: [authorizationpolicies]
  verbs: [get, list, watch, create, update, delete]
# The ValidatingAdmissionPolicy "hostwarden" limits what these may hold.
- apiGroups: [networking.istio.io]
  resources: [envoyfilters]
  verbs: [get, list, watch, create, update, delete]
{{- end }}

{{- define "hostwarden.auth.webhooks" }}
- name: authpolicies.hostwarden.io
  failurePolicy: Fail
  sideEffects: None
  {{- include "hostwarden.webhookClient" (list . "/v1/validate") | nindent 2 }}
  rules:
  - {apiGroups: [hostwarden.io], apiVersions: [v1alpha1], resources: [authpolicies], operations: [CREATE, UPDATE]}
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
# What this one refuses opens nothing if it is stored all the same, so routes can be written while hostwarden is down.
- name: budget.hostwarden.io
  failurePolicy: Ignore
  sideEffects: None
  {{- include "hostwarden.webhookClient" (list . "/v1/budget") | nindent 2 }}
  rules:
  - apiGroups: [gateway.networking.k8s.io]
    apiVersions: [v1]
    resources: [gateways, listenersets, httproutes, grpcroutes]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: spec-changes
    expression: oldObject == null || object.metadata.generation != oldObject.metadata.generation
{{- end }}
