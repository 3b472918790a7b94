{{- if has "auth" .Values.features }}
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
  - name: filters
    expression: "'type.googleapis.com/envoy.extensions.filters.'"
  - name: proxy
    expression: >-
      {'proxyVersion': r'^(1\.(2[7-9]|[3-9][0-9])|[2-9])'}
  - name: basePatches
    expression: >-
      [['NETWORK_FILTER', 'MERGE', ''], ['HTTP_FILTER', 'INSERT_BEFORE', 'envoy.filters.http.router'],
      ['HTTP_FILTER', 'INSERT_BEFORE', 'envoy.filters.http.ext_authz'], ['HTTP_FILTER', 'INSERT_BEFORE', 'envoy.filters.http.rbac']].map(form, {
      'applyTo': dyn(form[0]),
      'match': dyn({'context': dyn('GATEWAY'), 'proxy': dyn(variables.proxy), 'listener': dyn({'filterChain': {'filter': form[2] == '' ?
      {'name': dyn('envoy.filters.network.http_connection_manager')} :
      {'name': dyn('envoy.filters.network.http_connection_manager'), 'subFilter': dyn({'name': form[2]})}}})}),
      'patch': dyn({'operation': dyn(form[1]), 'value': dyn(
      form[2] == '' ?
      {'typed_config': dyn({'strip_any_host_port': dyn(true),
      '@type': dyn(variables.filters + 'network.http_connection_manager.v3.HttpConnectionManager')})} :
      form[2] == 'envoy.filters.http.router' ?
      {'name': dyn('hostwarden.lock'), 'typed_config': dyn({'@type': variables.filters + 'http.rbac.v3.RBAC'})} :
      form[2] == 'envoy.filters.http.rbac' ?
      {'name': dyn('hostwarden.send'),
      'typed_config': dyn({'@type': dyn(variables.filters + 'http.rbac.v3.RBAC'), 'shadow_rules_stat_prefix': dyn('istio_ext_authz_')})} :
      {'name': dyn('hostwarden.paths'), 'typed_config': dyn({'@type': dyn(variables.filters + 'http.rbac.v3.RBAC'),
      'rules': dyn({'action': dyn('DENY'), 'policies': dyn({'unreadable-path': {
      'permissions': dyn([{'not_rule': {'url_path': {'path': {'safe_regex': {
      'regex': '/?(?:(?:[^/%]|%[0-9A-Fa-f]{2})(?:[^%]|%[0-9A-Fa-f]{2})*)?'}}}}}]),
      'principals': dyn([{'sourced_metadata': {'metadata_matcher': {'filter': dyn('envoy.filters.http.rbac'),
      'path': dyn([{'key': 'istio_ext_authz_shadow_effective_policy_id'}]),
      'value': dyn({'string_match': {'prefix': 'istio-ext-authz'}})}}}])}})})})})})})
  # A setting is a lookup key and a lock, for a route table, a virtual host or a route.
  - name: settings
    expression: "object == null ? [] : object.spec.configPatches.filter(p, !(p in variables.basePatches))"
  validations:
  - message: hostwarden may touch only EnvoyFilters of its own
    expression: >-
      [dyn(object), dyn(oldObject)].all(o, o == null || o.metadata.name.startsWith('hostwarden-') &&
      o.metadata.?labels[?'app.kubernetes.io/managed-by'].orValue('') == 'hostwarden')
  - message: an EnvoyFilter of hostwarden's must be for one Gateway
    expression: >-
      object == null || dyn(object.spec).size() == 2 && has(object.spec.configPatches) && has(object.spec.targetRefs) &&
      object.spec.targetRefs.map(t, t.kind) == ['Gateway']
  - message: hostwarden may write only its four fixed patches, and those that set a lookup key and a lock
    expression: >-
      variables.settings.all(p, p.applyTo in ['ROUTE_CONFIGURATION', 'VIRTUAL_HOST', 'HTTP_ROUTE'] &&
      p.match.context == 'GATEWAY' && dyn(p.match.proxy) == variables.proxy && dyn(p.patch).size() == 2 && p.patch.operation == 'MERGE' &&
      dyn(p.patch.value).all(field, field == 'typed_per_filter_config') &&
      'hostwarden.lock' in dyn(p.patch.value).typed_per_filter_config &&
      dyn(p.patch.value).typed_per_filter_config.all(name, name in ['hostwarden.lock', 'hostwarden.send', 'envoy.filters.http.ext_authz']))
  - message: a lock of hostwarden's may only deny
    expression: >-
      variables.settings.map(p, dyn(p.patch.value).typed_per_filter_config['hostwarden.lock']).all(lock,
      lock['@type'] == variables.filters + 'http.rbac.v3.RBACPerRoute' && (lock.size() == 1 ||
      lock.size() == 2 && lock.rbac.size() == 1 && lock.rbac.rules.size() == 2 && lock.rbac.rules.action == 'DENY' &&
      lock.rbac.rules.policies.all(name, name in ['unstamped', 'excess'])))
  - message: a route may send requests to be checked by shadow rules alone
    expression: >-
      variables.settings.map(p, dyn(p.patch.value).typed_per_filter_config).all(configs, !('hostwarden.send' in configs) ||
      [configs['hostwarden.send']].all(send, send.size() == 2 && send['@type'] == variables.filters + 'http.rbac.v3.RBACPerRoute' &&
      send.rbac.all(field, field == 'shadow_rules')))
  - message: hostwarden may set nothing of a check but one of its own lookup keys, and the open one on a whole host only with a lock
    expression: >-
      variables.settings.all(p, [dyn(p.patch.value).typed_per_filter_config].all(configs, !('envoy.filters.http.ext_authz' in configs) ||
      [configs['envoy.filters.http.ext_authz']].all(check,
      check.size() == 2 && check['@type'] == variables.filters + 'http.ext_authz.v3.ExtAuthzPerRoute' &&
      check.check_settings.size() == 1 && check.check_settings.context_extensions.size() == 1 &&
      (check.check_settings.context_extensions.host.startsWith('policy/') ||
      check.check_settings.context_extensions.host.startsWith('open/') &&
      (has(configs['hostwarden.lock'].rbac) || p.applyTo == 'HTTP_ROUTE' && p.match.routeConfiguration.vhost.route.name != '')))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "hostwarden.clusterMeta" . }}
spec:
  policyName: hostwarden
  validationActions: [Deny]
{{- end }}
