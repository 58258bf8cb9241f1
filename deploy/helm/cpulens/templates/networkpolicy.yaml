{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "cpulens.fullname" . | quote }}
  namespace: {{ include "cpulens.namespace" . | quote }}
  labels: {{- include "cpulens.labels" (list . dict) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "cpulens.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: {{ include "cpulens.port" . }}
          protocol: TCP
        - port: {{ include "cpulens.healthPort" . }}
          protocol: TCP
      {{- with .Values.networkPolicy.from }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- if and .Values.serviceAccount.automountServiceAccountToken .Values.networkPolicy.egress }}
  egress: {{- include "cpulens.egress" . | nindent 4 }}
  {{- end }}
{{- end }}
