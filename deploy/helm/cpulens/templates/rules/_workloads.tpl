{{/* From harmed containers to harmed workloads, which outlast their pods. */}}
{{- define "cpulens.rules.workloads" -}}
{{- $jobs := printf `{workload=~"(Cron)?Job/.+"}[%s]` .durations.jobMemory }}
{{- $lastHarm := printf "(last_over_time(cpulens:workload_harm:timestamp_seconds%s) > 0)" $jobs }}
{{- $settle := max .seconds.resolveAfter .seconds.rateWindow }}
{{- $toCronJob := `"workload", "CronJob/$1", "workload", "Job/(.+)-(2[6-9]|[3-9][0-9])[0-9]{6}"` -}}
# Where the agent does not know a Job's owner, the name tells: a CronJob appends the minutes since 1970.
- record: cpulens:container_harm:timestamp_seconds
  expr: |
    time() * label_replace(
      cpulens:container:harmed,
      {{ $toCronJob }}
    )

# What the alerts say of a harmed container. They read it as of the last harm, when the pod may be gone.
- record: cpulens:harmed_container:cpus
  expr: |
    max by (cluster, namespace, pod, container, runtime, version, of) (
      (
        label_replace(cpulens_runtime_cpus, "of", "count", "", "")
        or label_replace(cpulens_runtime_start_cpus, "of", "start", "", "")
        or label_replace(cpulens_container_quota_cpus, "of", "limit", "", "")
        or label_replace(cpulens_container_request_cpus, "of", "request", "", "")
        or label_replace(cpulens_container_harm_cpus, "of", "harm", "", "")
      )
      and on (cluster, namespace, pod, container) cpulens:container:harmed
    )

# Has a sample when a job's harm comes back: how long it stayed away. It needs the next rule's earlier samples.
- record: cpulens:job_harm_pause:seconds
  expr: |
    time() - {{ $lastHarm }}
    > {{ .seconds.resolveAfter }}
    and on (cluster, namespace, workload, kind) cpulens:container_harm:timestamp_seconds

# The time, while a workload is harmed. A job gets one 0 when it has since run with no harm before or after.
- record: cpulens:workload_harm:timestamp_seconds
  expr: |
    max by (cluster, namespace, workload, kind) (cpulens:container_harm:timestamp_seconds)
    or
    0 * (
      {{ $lastHarm }}
      < time() - 2 * {{ $settle }}
      and on (cluster, namespace, workload) label_replace(
        cpulens:container:watched{workload=~"(Cron)?Job/.+"} offset {{ $settle }}s,
        {{ $toCronJob }}
      )
    )

# Looks back, so that replacing the agent or the pod, after which a rate reads low, does not resolve an alert.
# A job that was harmed in two runs in a row stays harmed until its next run is overdue.
- record: cpulens:workload:harmed
  expr: |
    group by (cluster, namespace, workload, kind) (
      max_over_time(cpulens:workload_harm:timestamp_seconds[{{ .durations.resolveAfter }}]) > 0
      or
      time() - {{ $lastHarm }}
      <= max_over_time(cpulens:job_harm_pause:seconds[{{ .durations.jobMemory }}]) + {{ .seconds.resolveAfter }}
    )
{{- end }}
