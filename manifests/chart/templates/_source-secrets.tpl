{{/* What the source-secrets job adds to the chart's objects. */}}

{{- define "hostwarden.source-secrets.kinds" -}}
{{ (.Values.sourceSecrets).kinds | default (list "BuildConfig" "Build") | join "," }}
{{- end }}

{{- define "hostwarden.source-secrets.args" }}
{{- $kinds := include "hostwarden.source-secrets.kinds" . }}
{{- if ne $kinds "BuildConfig,Build" }}
- --source-kinds={{ $kinds }}
{{- end }}
{{- with (.Values.sourceSecrets).namespaces }}
- --source-namespaces={{ join "," . }}
{{- end }}
{{- end }}

{{- define "hostwarden.source-secrets.rules" }}
{{- if not (.Values.sourceSecrets).namespaces }}
# source-secrets: it asks for metadata alone, but these verbs allow reading every Secret's data.
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
{{- end }}
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}

{{/* Takes dotted fields, and gives CEL for whether an update changes any. */}}
{{- define "hostwarden.source-secrets.changes" }}
{{- range $i, $field := . }}
{{- $path := print "." $field | replace "." ".?" }}
{{- if $i }} || {{ end }}object{{ $path }} != oldObject{{ $path }}
{{- end }}
{{- end }}

{{/* Takes the root context and a row of the table. */}}
{{- define "hostwarden.source-secrets.hook" }}
{{- $ := first . }}{{ $api := (last .).api -}}
sideEffects: None
{{ include "hostwarden.webhookClient" (list $ "/v1/mutate" ($.Values.sourceSecrets).namespaces) }}
rules:
- {apiGroups: [{{ first $api }}], apiVersions: [{{ index $api 1 }}], resources: [{{ last $api }}], operations: [CREATE, UPDATE]}
{{- end }}

{{/* The conditions pick the writes for which PlanFor in internal/sources may have something to do. */}}
{{- define "hostwarden.source-secrets.webhooks" }}
{{- $table := include "hostwarden.source-secrets.table" . | fromYaml }}
{{- $record := ".metadata.?annotations[?'hostwarden.io/source-secret'].orValue('')" }}
{{- $always := "object.metadata.?annotations[?'hostwarden.io/choose-source-secret'].orValue('') == 'true'" }}
{{- $applies := "object.metadata.?managedFields.orValue([]).exists(m, m.operation == 'Apply' &&" }}
{{- range include "hostwarden.source-secrets.kinds" . | splitList "," }}
{{- with get $table . }}
{{- $secret := print "." .secret | replace "." ".?" }}
{{- $name := print $secret (.reference | default false | ternary ".?name" "") ".orValue('')" }}
{{- $chosen := printf "object%s.startsWith(object%s + ' matches ')" $record $name }}
{{- $wasChosen := $chosen | replace "object" "oldObject" }}
{{- $kept := printf "object%s == oldObject%s" $name $name }}
{{- $pruned := printf "object%s == '' && %s && %s && %s m.manager == request.?options.?fieldManager.orValue(''))" $record $kept $wasChosen $applies }}
# Only a write that would leave a Secret of hostwarden's choosing on a new URL fails while it is down.
- name: chosen.{{ last .api }}.hostwarden.io
  failurePolicy: Fail
  {{- include "hostwarden.source-secrets.hook" (list $ .) | nindent 2 }}
  matchConditions:
  - name: chosen-by-hostwarden
    expression: >-
      {{ $chosen }} ||
      oldObject != null && {{ $pruned }}
  - name: copied-or-moved
    expression: >-
      oldObject == null || ({{ $kept }} ?
      {{ include "hostwarden.source-secrets.changes" (prepend (.exposing | default list) .url) }} :
      object{{ $record }} != oldObject{{ $record }})
  - name: not-named-by-a-manifest
    expression: >-
      !{{ $applies }}
      m.?fieldsV1[?'f:{{ .secret | replace "." "'][?'f:" }}'].hasValue() &&
      !m.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:hostwarden.io/source-secret'].hasValue())
- name: {{ last .api }}.hostwarden.io
  failurePolicy: Ignore
  {{- include "hostwarden.source-secrets.hook" (list $ .) | nindent 2 }}
  matchConditions:
  - name: secret-or-record-may-change
    expression: >-
      !object{{ $secret }}.hasValue() ? object{{ print "." .url | replace "." ".?" }}.hasValue() &&
      (oldObject == null || {{ $always }} ||
      object{{ $record }} == '' && {{ $wasChosen }}) :
      oldObject != null && ({{ $pruned }} ||
      {{ $chosen }} && ({{ $always }} ||
      !({{ $kept }}) && object{{ $record }} == oldObject{{ $record }}
      {{- with .deciding }} ||
      {{ include "hostwarden.source-secrets.changes" . }}{{ end }}))
{{- end }}
{{- end }}
{{- end }}
