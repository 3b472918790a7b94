{{- if eq .Values.certificates.source "cert-manager" }}
{{- $_ := required "certificates.source=cert-manager needs certificates.issuerRef.name" .Values.certificates.issuerRef.name }}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "hostwarden.meta" . }}
spec:
  secretName: {{ quote .Values.certificates.secretName }}
  dnsNames:
  - hostwarden.{{ .Release.Namespace }}.svc
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef:
    {{- toYaml .Values.certificates.issuerRef | nindent 4 }}
{{- end }}
