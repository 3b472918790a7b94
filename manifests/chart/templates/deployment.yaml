{{- include "hostwarden.validate" . -}}
{{- $certFiles := ne .Values.certificates.source "self-managed" -}}
{{- $clientCA := .Values.certificates.clientCAConfigMap -}}
{{- $pathToken := include "hostwarden.pathToken" . -}}
{{- $labels := include "hostwarden.labels" . | fromYaml -}}
{{- if $pathToken }}{{ $_ := set $labels "hostwarden.io/path-token" "true" }}{{ end -}}
{{- $webhookPort := include "hostwarden.webhookPort" . -}}
{{- $opsPort := include "hostwarden.opsPort" . -}}
apiVersion: apps/v1
kind: Deployment
{{ include "hostwarden.meta" . }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: {{ .Values.strategy }}
    {{- if eq .Values.strategy "RollingUpdate" }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels:
      {{- include "hostwarden.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge $labels .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: hostwarden
      enableServiceLinks: false
      # The shutdown delay, and then the longest that a review can take.
      terminationGracePeriodSeconds: {{ add .Values.shutdownDelaySeconds 35 }}
      # The image names its user, so that OpenShift is free to assign another.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- if lt (min $webhookPort $opsPort) 1024 }}
        # It runs without root, and this setting is safe by the restricted Pod Security level.
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "{{ min $webhookPort $opsPort }}"}]
        {{- end }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "hostwarden.selector" $ | nindent 12 }}
      {{- end }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
      - name: hostwarden
        {{- with .Values.image }}
        image: {{ printf "%s%s" .repository (ternary (printf "@%s" .digest) (printf ":%s" (.tag | default $.Chart.AppVersion)) (ne .digest "")) | quote }}
        imagePullPolicy: {{ .pullPolicy }}
        {{- end }}
        args:
        - serve
        - --namespace={{ .Release.Namespace }}
        - --features={{ include "hostwarden.features" . }}
        {{- with .Values.platformNamespaces }}
        - --platform-namespaces={{ join "," . }}
        {{- end }}
        {{- range $job := list "fqdn" "auth" "source-secrets" }}
        {{- if has $job (include "hostwarden.features" $ | splitList ",") }}
        {{- with include (printf "hostwarden.%s.args" $job) $ | trim }}
        {{- . | nindent 8 }}
        {{- end }}
        {{- end }}
        {{- end }}
        - --listen=:{{ $webhookPort }}
        - --ops-listen=:{{ $opsPort }}
        {{- if $certFiles }}
        - --tls-cert-file=/etc/hostwarden/tls/tls.crt
        - --tls-key-file=/etc/hostwarden/tls/tls.key
        {{- end }}
        {{- if $pathToken }}
        - --path-token
        {{- end }}
        {{- if $clientCA }}
        - --client-ca-file=/etc/hostwarden/client-ca/ca.crt
        {{- end }}
        - --shutdown-delay={{ .Values.shutdownDelaySeconds }}s
        - -v={{ .Values.logLevel }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- if dig "limits" "memory" "" (.Values.resources | default dict) }}
        env:
        - name: GOMEMLIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: "1"}
        {{- end }}
        ports:
        - {name: webhook, containerPort: {{ $webhookPort -}} }
        - {name: ops, containerPort: {{ $opsPort -}} }
        readinessProbe:
          httpGet: {path: /readyz, port: ops}
          periodSeconds: 2
          timeoutSeconds: 2
        livenessProbe:
          httpGet: {path: /healthz, port: ops}
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
      {{- if or $certFiles $clientCA }}
        volumeMounts:
        {{- if $certFiles }}
        - {name: tls, mountPath: /etc/hostwarden/tls, readOnly: true}
        {{- end }}
        {{- if $clientCA }}
        - {name: client-ca, mountPath: /etc/hostwarden/client-ca, readOnly: true}
        {{- end }}
      volumes:
      {{- if $certFiles }}
      - name: tls
        secret: {secretName: {{ quote .Values.certificates.secretName }}}
      {{- end }}
      {{- if $clientCA }}
      - name: client-ca
        configMap: {name: {{ quote $clientCA }}}
      {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "hostwarden.meta" . }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "hostwarden.selector" . | nindent 6 }}
