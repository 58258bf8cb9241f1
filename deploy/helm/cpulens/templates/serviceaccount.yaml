{{- if .Values.serviceAccount.create -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "cpulens.serviceAccountName" . | quote }}
  namespace: {{ include "cpulens.namespace" . | quote }}
  labels: {{- include "cpulens.labels" (list . dict) | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
