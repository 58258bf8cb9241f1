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
    max by (cluster, namespace, pod, container) (
      (
        deriv(cpulens_container_cpu_usage_seconds_total[{{ $window }}])
        and on (cluster, namespace, pod, container) cpulens:container:watched{workload=~"(Cron)?Job/.+"}
        and cpulens_container_cpu_usage_seconds_total offset {{ .durations.jobMinAge }}
        unless cpulens_container_cpu_usage_seconds_total offset {{ $window }}
        unless resets(cpulens_container_cpu_usage_seconds_total[{{ $window }}]) > 0
      )
      or rate(cpulens_container_cpu_usage_seconds_total[{{ $window }}])
    )

- record: cpulens:container_throttled_periods:ratio5m
  expr: |
    max by (cluster, namespace, pod, container) (
      rate(cpulens_container_cpu_throttled_periods_total[{{ $window }}])
      / (rate(cpulens_container_cpu_periods_total[{{ $window }}]) > 0)
    )

# Only the containers that count as throttled. The kernel counts no periods while a container sleeps, so
# without the floor a rare burst would look like constant throttling.
- record: cpulens:container_throttled:ratio5m
  expr: |
    cpulens:container_throttled_periods:ratio5m > {{ .thresholds.throttledShare }}
    and on (cluster, namespace, pod, container)
      rate(cpulens_container_cpu_periods_total[{{ $window }}]) > {{ .thresholds.periodsPerSecond }}

- record: cpulens:container_over_request:ratio5m
  expr: |
    cpulens:container_cpu_usage:rate5m
    / max by (cluster, namespace, pod, container) (cpulens_container_request_cpus)
    > {{ .thresholds.overRequestFactor }}

# A finding together with evidence that it hurts.
- record: cpulens:container:harmed
  labels:
    kind: exceeds_limit
  expr: |
    group without (kind) (cpulens:container:warned{kind=~"exceeds_limit|pool_exceeds_limit"})
    and on (cluster, namespace, pod, container) cpulens:container_throttled:ratio5m

- record: cpulens:container:harmed
  labels:
    kind: undersized
  expr: |
    cpulens:container:warned{kind="undersized"}
    and on (cluster, namespace, pod, container)
      cpulens:container_cpu_usage:rate5m
      >= {{ .thresholds.busyShare }} * clamp_min(min by (cluster, namespace, pod, container) (cpulens_runtime_cpus), 1)

# A request that is not known is taken as 1 CPU, the least that gives the default shares or weight.
- record: cpulens:container:harmed
  labels:
    kind: shares_read_as_unset
  expr: |
    cpulens:container:warned{kind="shares_read_as_unset"}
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
    cpulens:container:warned{kind="changed_since_start"}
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
    cpulens:container:warned{kind="spec_not_enforced"}
    and on (cluster, namespace, pod, container) (
      cpulens:container_throttled:ratio5m or cpulens:container_over_request:ratio5m
    )

- record: cpulens:container:harmed
  labels:
    kind: rewritten_on_admission
  expr: |
    cpulens:container:warned{kind="rewritten_on_admission"}
    and on (cluster, namespace, pod, container) (
      cpulens:container_throttled:ratio5m
      or cpulens:container_over_request:ratio5m
      or (
        cpulens_container_finding{kind=~"sized_by_request|undersized|ray_single_task"}
        unless on (cluster, namespace, pod, container, kind) cpulens_container_finding_ignored
      )
    )
{{- end }}
