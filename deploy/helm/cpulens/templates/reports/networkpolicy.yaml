{{- if and (include "cpulens.reports.enabled" .) .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "cpulens.reports.name" . | quote }}
  namespace: {{ include "cpulens.namespace" . | quote }}
  labels: {{- include "cpulens.reports.labels" (list . dict) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "cpulens.reports.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if not .Values.networkPolicy.egress }}
  {{- fail "reports.enabled needs networkPolicy.egress, since the job talks to the API server" }}
  {{- end }}
  egress: {{- include "cpulens.egress" . | nindent 4 }}
{{- end }}
