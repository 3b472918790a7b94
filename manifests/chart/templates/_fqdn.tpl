{{/* What the fqdn job adds to the chart's objects. */}}

{{- define "hostwarden.fqdn.args" }}
{{- with .Values.fqdn }}
- {{ printf "--ingress-classes=%s" (join "," .ingressClasses) | quote }}
- {{ printf "--default-ingress-class=%s" .defaultIngressClass | quote }}
- --uniqueness={{ .uniqueness }}
- --reservations={{ .reservations }}
- --reservation-ttl={{ .reservationTTL }}
- --enforcement={{ .enforcement }}
{{- with .hostKinds }}
- --host-kinds={{ join "," . }}
{{- end }}
{{- with .routeDomains }}
- --route-domains={{ join "," . }}
{{- end }}
{{- with .contourGateways }}
- {{ printf "--contour-gateways=%s" (join "," .) | quote }}
{{- end }}
{{- with .warnNamespaces }}
- {{ printf "--warn-namespaces=%s" . | quote }}
{{- end }}
{{- if eq (.ungrantedHosts | default "allow") "deny" }}
- --ungranted-hosts=deny
{{- end }}
{{- end }}
{{- end }}

{{- define "hostwarden.fqdn.rules" }}
# fqdn: it reads every kind that names hosts, and writes to none.
{{- range include "hostwarden.fqdn.table" . | fromYamlArray }}
- apiGroups: [{{ .group }}]
  resources: [{{ .resource }}]
  verbs: [get, list, watch]
{{- end }}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [hostwarden.io]
  resources: [domaingrants]
  verbs: [get, list, watch]
{{- end }}

{{/* What is enforced has a webhook that fails closed. All else needs only its grants, and has one that fails open. */}}
{{- define "hostwarden.fqdn.webhooks" }}
{{- $listed := .Values.fqdn.hostKinds | default list }}
{{- /* Only the server knows its Contours if extraArgs name them. */}}
{{- $overridden := regexMatch "-(ingress-class|contour-gateways|config-file-path)" (toJson .Values.extraArgs) }}
{{- range include "hostwarden.fqdn.table" . | fromYamlArray }}
{{- $auto := and (empty $listed) .contourServes (or .inClass $.Values.fqdn.contourGateways) }}
{{- $enforced := or $auto (has .kind $listed) }}
{{- $served := "" }}
{{- if and $auto (not .exclusive) (not $overridden) }}
{{- $served = include (.inClass | default false | ternary "hostwarden.fqdn.inContourClass" "hostwarden.fqdn.onContourGateway") $ }}
{{- end }}
{{- if $enforced }}
- name: {{ .resource }}.hostwarden.io
  failurePolicy: {{ eq $.Values.fqdn.enforcement "warn" | ternary "Ignore" "Fail" }}
  {{- include "hostwarden.webhookClient" (list $ "/v1/validate") | nindent 2 }}
  {{- include "hostwarden.fqdn.match" . }}
  {{- with $served }}
  - name: served-by-a-contour
    expression: >-
      {{- nindent 6 . }}
  {{- end }}
{{- end }}
{{- if or $served (not $enforced) }}
- name: {{ .kind | lower | replace " " "-" }}.grants.hostwarden.io
  failurePolicy: Ignore
  {{- /* A replica that hangs must not hold these writes up for long. */}}
  {{- $values := merge (dict "webhookTimeoutSeconds" (min 3 $.Values.webhookTimeoutSeconds)) $.Values }}
  {{- include "hostwarden.webhookClient" (list (dict "Values" $values "Release" $.Release) "/v1/validate") | nindent 2 }}
  {{- include "hostwarden.fqdn.match" . }}
  {{- with $served }}
  - name: served-by-no-contour
    expression: >-
      {{- printf "!(%s)" . | nindent 6 }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes a row of the table, and gives the writes that can change an object's hosts. */}}
{{- define "hostwarden.fqdn.match" }}
{{- $api := printf "apiGroups: [%s], apiVersions: [%s]" .group (join ", " .versions) }}
  sideEffects: NoneOnDryRun
  rules:
  - { {{- $api }}, resources: [{{ .resource }}], operations: [CREATE, UPDATE]}
  {{- if .builtIn }}
  # A write to the status of this kind can change its annotations. No other meets the condition below.
  - { {{- $api }}, resources: [{{ .resource }}/status], operations: [UPDATE]}
  {{- end }}
  matchConditions:
  - name: hosts-may-change
    expression: >-
      oldObject == null ||
      {{ .builtIn | default false | ternary "object.?spec != oldObject.?spec" "object.metadata.generation != oldObject.metadata.generation" }} ||
      {{ toJson .annotations }}.exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])
{{- end }}

{{/* CEL for whether an object names a class of a Contour's, or has none for Contour while that counts as one. */}}
{{- define "hostwarden.fqdn.inContourClass" }}
{{- $classes := .Values.fqdn.ingressClasses | join "+" | splitList "+" }}
{{- $contour := "object.metadata.?annotations[?'projectcontour.io/ingress.class']" }}
{{- $ingress := "object.metadata.?annotations[?'kubernetes.io/ingress.class']" }}
{{- $field := "object.?spec.?ingressClassName" -}}
[{{ $contour }},
{{ $ingress }},
{{ $field }}].exists(class, class.orValue('') in {{ toJson $classes }})
{{- if or .Values.fqdn.defaultIngressClass (has "contour" $classes) }} ||
{{ $field }}.orValue('') == '' && {{ $contour }}.or(
{{ $ingress }}).orValue('') == ''
{{- end }}
{{- end }}

{{/* CEL for whether a route may be on a Contour's Gateway. Contour takes a missing namespace for its own. */}}
{{- define "hostwarden.fqdn.onContourGateway" -}}
object.?spec.?parentRefs.orValue([]).exists(ref, ref.?kind.orValue('') == 'ListenerSet'
{{- range .Values.fqdn.contourGateways }}
{{- $id := splitList "=" . | first | splitList "/" }} ||
ref.name == '{{ last $id }}' && ref.?namespace.orValue('') in ['', '{{ first $id }}']
{{- end }})
{{- end }}

{{- define "hostwarden.fqdn.validate" }}
{{- if eq .Values.fqdn.reservations "memory" }}
  {{- if gt (int .Values.replicas) 1 }}
    {{- fail "fqdn.reservations=memory is for exactly one replica: set replicas=1, or fqdn.reservations=cluster" }}
  {{- end }}
  {{- if ne .Values.strategy "Recreate" }}
    {{- fail "fqdn.reservations=memory cannot have a rolling update, which runs two replicas at once: set strategy=Recreate, or fqdn.reservations=cluster" }}
  {{- end }}
{{- end }}
{{- $classes := .Values.fqdn.ingressClasses | join "+" | splitList "+" }}
{{- if ne (len $classes) (len (uniq $classes)) }}
  {{- fail "fqdn.ingressClasses names a class twice" }}
{{- end }}
{{- range .Values.fqdn.contourGateways }}
  {{- if not (has (splitList "=" . | last) $classes) }}
    {{- fail (printf "fqdn.contourGateways: the class of %q is not one of fqdn.ingressClasses" .) }}
  {{- end }}
{{- end }}
{{- with .Values.fqdn.defaultIngressClass }}
  {{- if not (has . $classes) }}
    {{- fail (printf "fqdn.defaultIngressClass %q is not one of fqdn.ingressClasses" .) }}
  {{- end }}
{{- end }}
{{- end }}
