{{- if has "auth" .Values.features }}
{{- $keys := eq (toString .Values.auth.gatewayFilter) "true" }}
# RBAC cannot say what an EnvoyFilter may hold, and one that may hold anything controls every gateway.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "hostwarden.clusterMeta" . }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [networking.istio.io], apiVersions: ["*"], resources: [envoyfilters], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
  - name: by-hostwarden
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:hostwarden'
  variables:
  - name: connectionManager
    expression: >-
      {'context': dyn('GATEWAY'),
      'listener': dyn({'filterChain': {'filter': {'name': 'envoy.filters.network.http_connection_manager'}}})}
  - name: plainHostPatches
    expression: >-
      [{'applyTo': dyn('NETWORK_FILTER'), 'match': dyn(variables.connectionManager),
      'patch': dyn({'operation': dyn('MERGE'), 'value': dyn({'typed_config': {
      '@type': dyn('type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager'),
      'strip_any_host_port': dyn(true)}})})},
      {'applyTo': dyn('HTTP_FILTER'), 'match': dyn(variables.connectionManager),
      'patch': dyn({'operation': dyn('INSERT_FIRST'), 'value': dyn({'name': dyn('hostwarden.plain-host'), 'typed_config': dyn({
      '@type': dyn('type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC'),
      'rules': dyn({'action': dyn('ALLOW'), 'policies': dyn({'plain-host': {'principals': dyn([{'any': true}]),
      'permissions': dyn([{'header': {'name': dyn(':authority'), 'string_match': dyn({'safe_regex': {
      'regex': r'^(?:(?:[A-Za-z0-9_-]+\.)*[A-Za-z0-9_-]+\.?|\[[0-9A-Fa-f:.]+\])$'}})}}])}})})})})})}]
  validations:
  - message: hostwarden may touch only EnvoyFilters of its own
    expression: >-
      [dyn(object), dyn(oldObject)].all(o, o == null || o.metadata.name.startsWith('hostwarden-') &&
      o.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'hostwarden')
  - message: an EnvoyFilter of hostwarden's must be for one Gateway
    expression: >-
      object == null || dyn(object.spec).size() == 2 && has(object.spec.configPatches) && (has(object.spec.targetRefs) ?
      object.spec.targetRefs.map(t, t.kind) == ['Gateway'] :
      'gateway.networking.k8s.io/gateway-name' in object.spec.workloadSelector.labels)
  - message: hostwarden may write only patches that make the Host header plain{{ if $keys }} or set a route's key{{ end }}
    expression: >-
      object == null || object.spec.configPatches.all(p,
      {{- if $keys }}
      p.applyTo == 'HTTP_ROUTE' && p.match.context == 'GATEWAY' && p.patch.operation == 'MERGE' && p.patch.value.size() == 1 &&
      p.patch.value.typed_per_filter_config.all(name, name == 'envoy.filters.http.ext_authz' &&
      p.patch.value.typed_per_filter_config[name]['@type'] == 'type.googleapis.com/envoy.extensions.filters.http.ext_authz.v3.ExtAuthzPerRoute' &&
      p.patch.value.typed_per_filter_config[name].all(field, field in ['@type', 'disabled'] || field == 'check_settings' &&
      p.patch.value.typed_per_filter_config[name][field].all(setting, setting == 'context_extensions'))) ||
      {{- end }}
      p in variables.plainHostPatches)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "hostwarden.clusterMeta" . }}
spec:
  policyName: hostwarden
  validationActions: [Deny]
{{- end }}
