{{- $account := (include "cpulens.reports.settings" . | fromYaml).serviceAccount }}
{{- if and (include "cpulens.reports.enabled" .) (ne (toString $account.create) "false") -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "cpulens.reports.serviceAccountName" . | quote }}
  namespace: {{ include "cpulens.namespace" . | quote }}
  labels: {{- include "cpulens.reports.labels" (list . dict) | nindent 4 }}
  {{- with $account.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
