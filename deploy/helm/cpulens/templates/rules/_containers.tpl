{{/* Each container's load, and which of its findings do harm. */}}
{{- define "cpulens.rules.containers" -}}
{{- $window := .durations.rateWindow -}}
# One series per container that has not opted out. A pod with no known owner is its own workload.
- record: cpulens:container:watched
  expr: |
    (
      topk by (cluster, namespace, pod, container) (
        1, group by (cluster, namespace, pod, container, workload) (cpulens_container_info{workload!=""})
      )
      or on (cluster, namespace, pod, container)
      label_replace(
        group by (cluster, namespace, pod, container) (cpulens_container_info{pod!=""}),
        "workload", "Pod/$1", "pod", "(.+)"
      )
    )
    unless on (cluster, namespace, pod, container) cpulens_container_info{ignored="true"}

# Their warnings, but for the kinds that they ignore.
- record: cpulens:container:warned
  expr: |
    group by (cluster, namespace, pod, container, kind) (
      cpulens_container_finding{severity="warning"}
      unless on (cluster, namespace, pod, container, kind) cpulens_container_finding_ignored
    )
    * on (cluster, namespace, pod, container) group_left (workload) cpulens:container:watched

# rate() spreads a young pod's usage over the whole window. That keeps a server's start from counting as load,
# but a Job's pod may never grow older, so it gets the slope of its counter.
- record: cpulens:container_cpu_usage:rate5m
  expr: |
    {{- include "cpulens.rules.rate" (list "cpulens_container_cpu_usage_seconds_total" .durations) | nindent 4 }}

- record: cpulens:container_stalled:ratio5m
  expr: |
    {{- include "cpulens.rules.rate" (list "cpulens_container_cpu_stalled_seconds_total" .durations) | nindent 4 }}

# One series for each container under a quota. The agent exports the state unless it is quiet.
- record: cpulens:container:load_state
  expr: |
    topk by (cluster, namespace, pod, container) (
      1, group by (cluster, namespace, pod, container, state) (
        cpulens_container_load_state
        or on (cluster, namespace, pod, container)
        label_replace(cpulens_container_cpu_stalled_seconds_total, "state", "quiet", "", "")
      )
    )

- record: cpulens:container_throttled_periods:ratio5m
  expr: |
    max by (cluster, namespace, pod, container) (
      rate(cpulens_container_cpu_throttled_periods_total[{{ $window }}])
      / (rate(cpulens_container_cpu_periods_total[{{ $window }}]) > 0)
    )

# Only the containers that count as throttled. The kernel counts no periods while a container sleeps, so
# without the floor a rare burst would look like constant throttling. An older agent exports no stalled time.
- record: cpulens:container_throttled:ratio5m
  expr: |
    cpulens:container_throttled_periods:ratio5m > {{ .thresholds.throttledShare }}
    and on (cluster, namespace, pod, container)
      rate(cpulens_container_cpu_periods_total[{{ $window }}]) > {{ .thresholds.periodsPerSecond }}
    unless cpulens:container_stalled:ratio5m < {{ .thresholds.stalledShare }}

- record: cpulens:container_over_request:ratio5m
  expr: |
    cpulens:container_cpu_usage:rate5m
    / max by (cluster, namespace, pod, container) (cpulens_container_request_cpus)
    > {{ .thresholds.overRequestFactor }}

# The warnings of the containers that use enough CPU to matter.
- record: cpulens:container:warned_in_use
  expr: |
    cpulens:container:warned
    and on (cluster, namespace, pod, container) cpulens:container_cpu_usage:rate5m >= {{ .thresholds.usedCpus }}

# A finding together with evidence that it hurts.
- record: cpulens:container:harmed
  labels:
    kind: exceeds_limit
  expr: |
    group without (kind) (cpulens:container:warned_in_use{kind=~"exceeds_limit|pool_exceeds_limit"})
    and on (cluster, namespace, pod, container) cpulens:container_throttled:ratio5m

- record: cpulens:container:harmed
  labels:
    kind: undersized
  expr: |
    cpulens:container:warned_in_use{kind="undersized"}
    and on (cluster, namespace, pod, container)
      cpulens:container_cpu_usage:rate5m
      >= {{ .thresholds.busyShare }} * clamp_min(min by (cluster, namespace, pod, container) (cpulens_runtime_cpus), 1)

# A request that is not known is taken as 1 CPU, the least that gives the default shares or weight.
- record: cpulens:container:harmed
  labels:
    kind: shares_read_as_unset
  expr: |
    cpulens:container:warned_in_use{kind="shares_read_as_unset"}
    and on (cluster, namespace, pod, container)
      max by (cluster, namespace, pod, container) (cpulens_runtime_cpus{runtime=~"jvm"})
      >= {{ .thresholds.countOverRequestFactor }} * (
        ceil(max by (cluster, namespace, pod, container) (cpulens_container_request_cpus))
        or group by (cluster, namespace, pod, container) (cpulens:container:warned)
      )
    and on (cluster, namespace, pod, container) (
      cpulens:container_over_request:ratio5m
      or (
        cpulens:container_cpu_usage:rate5m > {{ .thresholds.overRequestFactor }}
        unless on (cluster, namespace, pod, container) cpulens_container_request_cpus
      )
    )

- record: cpulens:container:harmed
  labels:
    kind: changed_since_start
  expr: |
    cpulens:container:warned_in_use{kind="changed_since_start"}
    and on (cluster, namespace, pod, container) (
      cpulens:container_throttled:ratio5m
      or
      cpulens:container_cpu_usage:rate5m >= {{ .thresholds.busyShare }} * min by (cluster, namespace, pod, container) (
        (cpulens_runtime_start_cpus or cpulens_runtime_cpus or cpulens_container_effective_cpus) > 0
      )
    )

- record: cpulens:container:harmed
  labels:
    kind: spec_not_enforced
  expr: |
    cpulens:container:warned_in_use{kind="spec_not_enforced"}
    and on (cluster, namespace, pod, container) (
      cpulens:container_throttled:ratio5m or cpulens:container_over_request:ratio5m
    )

- record: cpulens:container:harmed
  labels:
    kind: rewritten_on_admission
  expr: |
    cpulens:container:warned_in_use{kind="rewritten_on_admission"}
    and on (cluster, namespace, pod, container) (
      cpulens:container_throttled:ratio5m
      or cpulens:container_over_request:ratio5m
      or (
        cpulens_container_finding{kind=~"sized_by_request|undersized|ray_single_task"}
        unless on (cluster, namespace, pod, container, kind) cpulens_container_finding_ignored
      )
    )

- record: cpulens:container:harmed
  labels:
    kind: pool_spins
  expr: |
    cpulens:container:warned_in_use{kind="pool_spins"}
    and on (cluster, namespace, pod, container) cpulens_container_harm_cpus >= {{ .thresholds.spinHarmCpus }}
{{- end }}

{{/* Takes (list counter durations). */}}
{{- define "cpulens.rules.rate" -}}
{{- $counter := first . }}
{{- $window := (last .).rateWindow -}}
max by (cluster, namespace, pod, container) (
  (
    deriv({{ $counter }}[{{ $window }}])
    and on (cluster, namespace, pod, container) cpulens:container:watched{workload=~"(Cron)?Job/.+"}
    and {{ $counter }} offset {{ (last .).jobMinAge }}
    unless {{ $counter }} offset {{ $window }}
    unless resets({{ $counter }}[{{ $window }}]) > 0
  )
  or rate({{ $counter }}[{{ $window }}])
)
{{- end }}
