apiVersion: v1
kind: Service
{{ include "hostwarden.meta" . }}
spec:
  selector:
    {{- include "hostwarden.selector" . | nindent 4 }}
  ports:
  - {name: webhook, port: {{ .Values.servicePort }}, targetPort: webhook}
  - {name: ops, port: 8080, targetPort: ops}
