{{/* Compares the nodes of a cluster. */}}
{{- define "cpulens.rules.nodes" -}}
- record: cpulens:node_requested:ratio
  expr: |
    max by (cluster, node) (last_over_time(cpulens_node_cpus{kind="requested"}[{{ .durations.agentGap }}]))
    / (max by (cluster, node) (last_over_time(cpulens_node_cpus{kind="allocatable"}[{{ .durations.agentGap }}])) > 0)

- alert: CpulensNodeLoadedBeyondPeers
  expr: |
    cpulens:node_requested:ratio > {{ .thresholds.nodeRequestedShare }}
    and
    cpulens:node_requested:ratio
    > on (cluster) group_left ()
      {{ .thresholds.nodeMedianFactor }} * quantile by (cluster) (0.5, cpulens:node_requested:ratio)
    and on (cluster) count by (cluster) (cpulens:node_requested:ratio) >= {{ .thresholds.nodeCount }}
  for: {{ .for.CpulensNodeLoadedBeyondPeers }}
  labels:
    severity: info
  annotations:
    summary: One node is far fuller than most.
    description: >-
      Pods request [[ $value | humanizePercentage ]] of the CPUs of [[ $labels.node ]],
      over {{ .thresholds.nodeMedianFactor }} times the share on the median node.
{{- end }}
