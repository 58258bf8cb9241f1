{{- $annotations := dict "kubectl.kubernetes.io/default-container" "cpulens" }}
{{- if and .Values.prometheus.scrapeAnnotations (not .Values.prometheus.podMonitor.enabled) }}
{{- $_ := set $annotations "prometheus.io/scrape" "true" }}
{{- $_ := set $annotations "prometheus.io/port" (include "cpulens.port" .) }}
{{- $_ := set $annotations "prometheus.io/scheme" (include "cpulens.scheme" .) }}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ include "cpulens.fullname" . | quote }}
  namespace: {{ include "cpulens.namespace" . | quote }}
  labels: {{- include "cpulens.labels" (list . dict) | nindent 4 }}
  {{- with .Values.daemonsetAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    matchLabels: {{- include "cpulens.selectorLabels" . | nindent 6 }}
  revisionHistoryLimit: {{ .Values.revisionHistoryLimit | int }}
  {{- if eq .Values.updateStrategy.type "OnDelete" }}
  updateStrategy:
    type: OnDelete
  {{- else }}
  updateStrategy: {{- toYaml .Values.updateStrategy | nindent 4 }}
  {{- end }}
  template:
    metadata:
      labels: {{- include "cpulens.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations: {{- mergeOverwrite $annotations .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      hostPID: true
      serviceAccountName: {{ include "cpulens.serviceAccountName" . | quote }}
      automountServiceAccountToken: {{ .Values.serviceAccount.automountServiceAccountToken }}
      enableServiceLinks: false
      {{- range $key := list "priorityClassName" "imagePullSecrets" "securityContext" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - {{ include "cpulens.agentContainer" . | indent 10 | trim }}
        {{- if .Values.kubeRBACProxy.enabled }}
        - {{ include "cpulens.proxyContainer" . | indent 10 | trim }}
        {{- end }}
      volumes:
        {{- range $name, $path := include "cpulens.hostPaths" . | fromYaml }}
        - name: {{ $name }}
          hostPath:
            path: {{ $path }}
            type: Directory
        {{- end }}
        - name: state
          {{- with .Values.state.hostPath }}
          hostPath:
            path: {{ . | quote }}
            type: DirectoryOrCreate
          {{- else }}
          emptyDir: {}
          {{- end }}
        {{- if and .Values.kubeRBACProxy.enabled .Values.kubeRBACProxy.tlsSecretName }}
        - name: proxy-tls
          secret:
            secretName: {{ .Values.kubeRBACProxy.tlsSecretName | quote }}
        {{- end }}
