{{- $options := .Values.grafana.dashboard }}
{{- if $options.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ print (include "cpulens.fullname" .) "-dashboard" | quote }}
  namespace: {{ $options.namespace | default (include "cpulens.namespace" .) | quote }}
  labels: {{- include "cpulens.labels" (list . $options.labels) | nindent 4 }}
  {{- with $options.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  cpulens.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
