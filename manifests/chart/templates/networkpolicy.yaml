{{- if .Values.networkPolicy.enabled }}
{{- $apiServers := list }}
{{- range .Values.networkPolicy.apiServerCIDRs }}
{{- $apiServers = append $apiServers (dict "ipBlock" (dict "cidr" .)) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "hostwarden.meta" . }}
spec:
  podSelector:
    matchLabels:
      {{- include "hostwarden.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports: [{port: 8443}]
    from: {{ toJson $apiServers }}
  - ports: [{port: 8080}]
    from: {{ toJson .Values.networkPolicy.metricsFrom }}
  egress:
  - to: {{ toJson $apiServers }}
    ports:
    {{- range .Values.networkPolicy.apiServerPorts }}
    - port: {{ . }}
    {{- end }}
{{- end }}
