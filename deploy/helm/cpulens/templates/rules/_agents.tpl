{{/* The health of the agents. */}}
{{- define "cpulens.rules.agents" -}}
# The second selector is for a job that finds pods by annotation and copies their labels.
- alert: CpulensAgentDown
  expr: |
    (up{job="cpulens"} == 0 or up{app_kubernetes_io_name="cpulens"} == 0)
    unless on (cluster, node) cpulens_build_info
  for: {{ .for.CpulensAgentDown }}
  labels:
    severity: warning
  annotations:
    summary: Prometheus cannot scrape a cpulens agent.
    description: >-
      The agent at [[ $labels.instance ]] does not answer, so its node's pods raise no alerts.

- alert: CpulensAbsent
  expr: |
    absent(cpulens_build_info)
  for: {{ .for.CpulensAbsent }}
  labels:
    severity: warning
  annotations:
    summary: Prometheus has no data from any cpulens agent.
    description: >-
      The rules are loaded but no agent is scraped, so no other cpulens alert can fire.

# The fixed part allows for the scrape interval and for a node's clock being off.
- alert: CpulensAgentStale
  expr: |
    time() - max by (cluster, node) (cpulens_last_scan_timestamp_seconds)
    > {{ .seconds.scanAge }} + {{ .thresholds.scanIntervals }} * max by (cluster, node) (cpulens_scan_interval_seconds)
  for: {{ .for.CpulensAgentStale }}
  labels:
    severity: warning
  annotations:
    summary: A cpulens agent serves old data.
    description: >-
      The agent on [[ $labels.node ]] last finished a scan [[ $value | humanizeDuration ]] ago.

- alert: CpulensAgentBlind
  expr: |
    group by (cluster, node) (
      max by (cluster, node) (cpulens_host_pids_visible) == 0
      or max by (cluster, node) (cpulens_containers) == 0
      or
      max by (cluster, node) (
        sum without (state) (cpulens_containers{state!~"timeout|unreadable"})
        / sum without (state) (cpulens_containers)
      ) < {{ subf 1 .thresholds.unreadShare }}
    )
  for: {{ .for.CpulensAgentBlind }}
  labels:
    severity: warning
  annotations:
    summary: A cpulens agent cannot see its node's containers.
    description: >-
      The agent on [[ $labels.node ]] sees no host processes or no containers,
      or fails to read over {{ include "cpulens.rules.percent" .thresholds.unreadShare }} of them.

# The chart leaves this out in the basic tier, where denial is the intent.
- alert: CpulensAgentDenied
  expr: |
    min by (cluster, node) (
      sum without (state) (cpulens_containers{state="denied"}) / sum without (state) (cpulens_containers)
    ) > {{ .thresholds.deniedShare }}
  for: {{ .for.CpulensAgentDenied }}
  labels:
    severity: warning
  annotations:
    summary: A cpulens agent may not read its node's processes.
    description: >-
      The agent on [[ $labels.node ]] is denied [[ $value | humanizePercentage ]] of the containers,
      so it predicts no count for them.

- alert: CpulensApiUnreachable
  expr: |
    count by (cluster) (max by (cluster, node) (cpulens_kube_api_up) == 0)
  for: {{ .for.CpulensApiUnreachable }}
  labels:
    severity: warning
  annotations:
    summary: cpulens agents cannot read the Kubernetes API.
    description: >-
      Agents on [[ $value ]] node(s) cannot list pods, so specs, workloads and opt-outs are old or missing there.

- alert: CpulensSeriesDropped
  expr: |
    count by (cluster) (max by (cluster, node) (rate(cpulens_series_dropped_total[{{ .durations.droppedWindow }}])) > 0)
  for: {{ .for.CpulensSeriesDropped }}
  labels:
    severity: info
  annotations:
    summary: cpulens agents leave containers out of their scrapes.
    description: >-
      Agents on [[ $value ]] node(s) have reached --max-series.

- alert: CpulensLabelsOverwritten
  expr: |
    group by (cluster) (cpulens_container_info{exported_pod!=""})
  for: {{ .for.CpulensLabelsOverwritten }}
  labels:
    severity: warning
  annotations:
    summary: Prometheus replaces the pod labels of cpulens series.
    description: >-
      Every container is attributed to the agent's own pod. Set honor_labels: true in the scrape job.
{{- end }}
