{{- $monitor := .Values.prometheus.podMonitor }}
{{- if $monitor.enabled -}}
{{- if and .Values.kubeRBACProxy.enabled (not (and $monitor.authorization $monitor.tlsConfig)) }}
{{- fail "with kubeRBACProxy, set prometheus.podMonitor.authorization and prometheus.podMonitor.tlsConfig, or every scrape is refused" }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "cpulens.fullname" . | quote }}
  namespace: {{ $monitor.namespace | default (include "cpulens.namespace" .) | quote }}
  labels: {{- include "cpulens.labels" (list . $monitor.additionalLabels) | nindent 4 }}
spec:
  {{- /* Gives job="cpulens", which the alert on unreachable agents selects. */}}
  jobLabel: app.kubernetes.io/name
  namespaceSelector:
    matchNames: [{{ include "cpulens.namespace" . | quote }}]
  selector:
    matchLabels: {{- include "cpulens.selectorLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      scheme: {{ include "cpulens.scheme" . }}
      {{- /* Otherwise the agent's own namespace, pod and container replace those of the container it describes. */}}
      honorLabels: true
      relabelings:
        {{- /* So that `up` names the node too. */}}
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
        {{- with $monitor.relabelings }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- range $key := list "interval" "scrapeTimeout" "metricRelabelings" "authorization" "tlsConfig" }}
      {{- with get $monitor $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
