{{/* Compares the replicas of a workload. */}}
{{- define "cpulens.rules.replicas" -}}
{{- $gap := .durations.agentGap -}}
# Left out: runtimes that build no pool by themselves, and owners whose pods are not meant to be alike.
- record: cpulens:replica:cpus
  expr: |
    max by (cluster, namespace, pod, container, runtime) (
      cpulens_runtime_cpus{runtime=~"jvm|openj9|go|dotnet|erlang|nginx|haproxy|envoy"}
    )
    * on (cluster, namespace, pod, container) group_left (workload)
      cpulens:container:watched{workload!~"(DaemonSet|Job|CronJob|RayCluster|Node|Pod)/.*"}

# The largest count over the smallest, for a container that uses enough CPU to matter in at least one replica.
- record: cpulens:replica_spread:ratio
  expr: |
    max by (cluster, namespace, workload, container, runtime) (last_over_time(cpulens:replica:cpus[{{ $gap }}]))
    /
    min by (cluster, namespace, workload, container, runtime) (last_over_time(cpulens:replica:cpus[{{ $gap }}]))
    and on (cluster, namespace, workload, container) (
      last_over_time(cpulens:replica:cpus[{{ $gap }}])
      and on (cluster, namespace, pod, container)
        max_over_time(cpulens:container_cpu_usage:rate5m[{{ $gap }}]) >= {{ .thresholds.usedCpus }}
    )

- alert: CpulensReplicasDisagree
  expr: |
    max by (cluster, namespace, workload) (cpulens:replica_spread:ratio) >= {{ .thresholds.replicaFactor }}
  for: {{ .for.CpulensReplicasDisagree }}
  labels:
    severity: info
  annotations:
    summary: Replicas of one workload count very different numbers of CPUs.
    description: >-
      One replica of [[ $labels.namespace ]]/[[ $labels.workload ]] counts [[ $value | humanize ]] times
      as many CPUs as another.
      [[- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace ]]
      [[- $last := "last_over_time(%s{%s}[{{ $gap }}])" ]]
      [[- range printf "topk(1, cpulens:replica_spread:ratio{%s,workload=%q})" $here $labels.workload | query ]]
      [[- $container := .Labels.container ]][[ $runtime := .Labels.runtime ]]
      [[- $alike := printf "%s,workload=%q,container=%q,runtime=%q" $here $labels.workload $container $runtime
      | printf $last "cpulens:replica:cpus" ]]
      [[- range $end := args "max" "min" ]]
      [[- with printf "%s == scalar(%s(%[1]s))" $alike $end | query | sortByLabel "pod" ]]
      [[- $pod := first . | label "pod" ]]
      [[- $it := printf "%s,pod=%q,container=%q" $here $pod $container ]]
      [[- $counts := printf "%s,runtime=%q" $it $runtime | printf $last "cpulens_runtime_cpus"
      | printf "max by (runtime, version) (%s)" | query ]]
      [[- $limit := printf $last "cpulens_container_quota_cpus" $it | printf "max(%s)" | query ]]
      [[- $request := printf $last "cpulens_container_request_cpus" $it | printf "max(%s)" | query ]]
      [[- $used := printf $last "cpulens:container_cpu_usage:rate5m" $it | query ]]
      [[- $state := printf "cpulens:container:load_state{%s}" $it | query ]]
      [[- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s}" $it | query ]]
      [[- $throttled := printf $last "cpulens:container_throttled_periods:ratio5m" $it
      | printf "100 * %s" | query ]]
      Container [[ $container ]] of [[ $pod ]]:
      {{- include "cpulens.rules.facts" . | nindent 6 }}
      [[- end ]][[ end ]][[ end ]]
      Run: kubectl cpulens -n [[ $labels.namespace ]] [[ $labels.workload ]]
{{- end }}
