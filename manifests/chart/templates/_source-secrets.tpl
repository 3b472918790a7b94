{{/* What the source-secrets job adds to the chart's objects. */}}

{{- define "hostwarden.source-secrets.kinds" -}}
{{ (.Values.sourceSecrets).kinds | default (list "BuildConfig" "Build") | join "," }}
{{- end }}

{{/* Gives "true" or nothing. The job can read Secrets, so it runs only where the values say. */}}
{{- define "hostwarden.source-secrets.on" -}}
{{- if and (has "source-secrets" .Values.features) (or (.Values.sourceSecrets).namespaces (.Values.sourceSecrets).allNamespaces) }}true{{ end }}
{{- end }}

{{- define "hostwarden.source-secrets.validate" }}
{{- if and (.Values.sourceSecrets).namespaces (.Values.sourceSecrets).allNamespaces }}
  {{- fail "set sourceSecrets.namespaces or sourceSecrets.allNamespaces, and not both" }}
{{- end }}
{{- if not (include "hostwarden.features" .) }}
  {{- fail "the job source-secrets needs sourceSecrets.namespaces, or sourceSecrets.allNamespaces=true" }}
{{- end }}
{{- if and (has "source-secrets" .Values.features) (not (include "hostwarden.source-secrets.on" .)) }}
  {{- /* Only this job has access reviews, so the installed role tells whether it runs now. */}}
  {{- $running := false }}
  {{- range (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "hostwarden").rules }}
    {{- if has "subjectaccessreviews" (.resources | default list) }}{{ $running = true }}{{ end }}
  {{- end }}
  {{- $table := include "hostwarden.source-secrets.table" . | fromYaml }}
  {{- range include "hostwarden.source-secrets.kinds" . | splitList "," }}
    {{- if and $running ($.Capabilities.APIVersions.Has (printf "%s/%s" (get $table . | pluck "api" | first | initial | join "/") .)) }}
      {{- fail (printf "this cluster serves %s, and the upgrade would end the job source-secrets. To keep the job, set sourceSecrets.allNamespaces=true, or name sourceSecrets.namespaces. To end it, leave it out of features" .) }}
    {{- end }}
  {{- end }}
{{- end }}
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
{{- if .Values.sourceSecrets.allNamespaces }}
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

{{/* Takes a row of the table, and gives CEL for whether an update that keeps its Secret may send that somewhere new.
     A new URL does not if it is on the same server, and the Secret's pattern is for all of that server. */}}
{{- define "hostwarden.source-secrets.moves" }}
{{- $url := printf "%s.orValue('')" (print "." .url | replace "." ".?") }}
{{- $server := "find('^([a-z]+://[A-Za-z0-9.:@-]+/|git@[A-Za-z0-9.-]+:)')" -}}
(object{{ $url }} != '' && object{{ $url }} != oldObject{{ $url }} &&
!(object{{ $url }}.matches('^[A-Za-z0-9_.:@/~-]+$') && object{{ $url }}.{{ $server }} != '' &&
object{{ $url }}.{{ $server }} == oldObject{{ $url }}.{{ $server }} &&
oldObject.metadata.?annotations[?'hostwarden.io/source-secret'].orValue('').matches(' matches [^/]+//[^/]+/[*]$'))
{{- range .exposures }}
{{- $applies := printf "object%s.lowerAscii().startsWith('%s')" $url .urlPrefix }}
{{- range .fields }}
{{- $applies = printf "%s && !(object%s.orValue(false) in [dyn(false), dyn('')])" $applies (print "." . | replace "." ".?") }}
{{- end }} ||
{{ $applies }} &&
!({{ $applies | replace "object" "oldObject" }})
{{- end }})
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
{{- $moves := include "hostwarden.source-secrets.moves" . }}
{{- $lastApplied := "object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')" }}
# Only a write that would send a Secret of hostwarden's choosing somewhere new fails while it is down.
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
      {{- $moves | nindent 6 }} :
      object{{ $record }} != oldObject{{ $record }})
  - name: not-named-by-a-manifest
    expression: >-
      !{{ $applies }}
      m.?fieldsV1[?'f:{{ .secret | replace "." "'][?'f:" }}'].hasValue() &&
      !m.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:hostwarden.io/source-secret'].hasValue()) &&
      !({{ $lastApplied }}.contains('"{{ .secret | splitList "." | last }}":{{ if .reference }}{"name":{{ end }}"' + object{{ $name }} + '"') &&
      !{{ $lastApplied }}.contains('"hostwarden.io/source-secret"'))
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
      !({{ $kept }}) && object{{ $record }} == oldObject{{ $record }} ||
      ({{ include "hostwarden.source-secrets.changes" (list .url) }}) && !{{ $moves | nindent 6 | trim }}
      {{- with .deciding }} ||
      {{ include "hostwarden.source-secrets.changes" . }}{{ end }}))
{{- end }}
{{- end }}
{{- end }}
