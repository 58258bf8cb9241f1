{{/* One alert for each kind of cpulens:workload:harmed. */}}
{{- define "cpulens.rules.harmAlerts" -}}
{{- $throttled := include "cpulens.rules.percent" .thresholds.throttledShare }}
{{- $busy := include "cpulens.rules.percent" .thresholds.busyShare }}
{{- $over := printf "uses over %s of its request" (include "cpulens.rules.percent" .thresholds.overRequestFactor) }}
{{- $alerts := list
  (dict "name" "CpulensOversizedAndThrottled" "kind" "exceeds_limit"
    "summary" "A program is sized for far more CPUs than its limit, and is throttled."
    "text" (printf "is sized for at least twice its CPU limit\nand is throttled in over %s of its periods." $throttled))
  (dict "name" "CpulensUndersizedAndBusy" "kind" "undersized"
    "summary" "A runtime counts too few CPUs, and keeps those few busy."
    "text" (printf "counts at most half of the CPUs it was given\nand uses at least %s of those." $busy))
  (dict "name" "CpulensSharesReadAsUnset" "kind" "shares_read_as_unset"
    "summary" "A JVM takes its CPU request for no setting, and counts the whole node."
    "text" (printf "runs a JVM that sized itself for the whole node,\nat least %v times its request, and %s."
      .thresholds.countOverRequestFactor $over))
  (dict "name" "CpulensSizedBeforeResize" "kind" "changed_since_start"
    "summary" "A runtime is under load with pools sized for CPUs that have since changed."
    "text" "is under load with pools sized before its CPUs\nchanged twofold or more.")
  (dict "name" "CpulensSpecNotEnforced" "kind" "spec_not_enforced"
    "summary" "The kernel does not hold the CPU limit in the pod's spec."
    "text" (printf "runs under another CPU limit than its spec says,\nand is throttled or %s." $over))
  (dict "name" "CpulensRewrittenOnAdmission" "kind" "rewritten_on_admission"
    "summary" "A pod was admitted with other CPU values than its template, and it matters."
    "text" "was admitted with other CPU values than its template,\nand is short of CPU or sized by the new values.")
  (dict "name" "CpulensPoolSpins" "kind" "pool_spins"
    "summary" "A pool's workers burn CPU while they wait for work."
    "text" (printf "has a pool whose workers burn CPU while they wait,\nand a harm of at least %v CPUs."
      .thresholds.spinHarmCpus)) }}
{{- range $index, $alert := $alerts }}
{{- if $index }}{{ "\n\n" }}{{ end -}}
- alert: {{ .name }}
  expr: |
    group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="{{ .kind }}"})
  for: {{ get $.for .name }}
  labels:
    severity: warning
  annotations:
    summary: {{ .summary }}
    description: >-
      [[ $labels.namespace ]]/[[ $labels.workload ]] {{ .text | indent 6 | trim }}
      {{- include "cpulens.rules.lastHarmed" (list .kind $) | nindent 6 }}
{{- end }}
{{- end }}

{{/* Takes (list kind settings). Describes the container that was harmed last, as it was then. */}}
{{- define "cpulens.rules.lastHarmed" -}}
{{- $kind := first . }}
{{- $seconds := (last .).seconds -}}
[[- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace ]]
[[- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "{{ $kind }}" ]]
[[- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[{{
  max $seconds.jobMemory $seconds.resolveAfter }}s]))" $harm | query ]]
[[- $then := .Value ]]
[[- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
| sortByLabel "container" | sortByLabel "pod" ]]
[[- $pod := first . | label "pod" ]][[ $container := first . | label "container" ]]
[[- $it := printf "%s,pod=%q,container=%q" $here $pod $container ]]
[[- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" ]]
[[- $counts := printf $cpus $it "count" $then | query ]]
[[- $limit := printf $cpus $it "limit" $then | query ]]
[[- $request := printf $cpus $it "request" $then | query ]]
[[- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query ]]
[[- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query ]]
[[- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query ]]
[[- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query ]]
Container [[ $container ]][[ if gt (len .) 1 ]] (1 of [[ len . ]] harmed)[[ end ]]:
{{- if eq $kind "exceeds_limit" }}
[[- if printf "cpulens:container:warned{%s,kind=%q} @ %.3f" $it "pool_exceeds_limit" $then | query ]]
a pool of threads or workers is sized for the node;[[ end ]]
{{- else if eq $kind "changed_since_start" }}
[[- range printf $cpus $it "start" $then | query | sortByLabel "version" | sortByLabel "runtime" ]]
[[ .Labels.runtime ]] counted [[ .Value ]] at start;[[ end ]]
{{- else if eq $kind "pool_spins" }}
[[- range printf $cpus $it "harm" $then | query ]]
harm [[ printf "%.2f" .Value ]] CPUs;[[ end ]]
{{- end }}
{{ include "cpulens.rules.facts" . }}
[[- if match "^(Cron)?Job/" $labels.workload ]]
Run: kubectl cpulens -n [[ $labels.namespace ]] [[ $labels.workload ]] --since 24h
[[- else if printf "cpulens_container_info{%s}" $it | query ]]
Run: kubectl cpulens -n [[ $labels.namespace ]] [[ $pod ]]
[[- else ]]
Pod [[ $pod ]] is no longer reported.
Run: kubectl cpulens -n [[ $labels.namespace ]] [[ reReplaceAll "^Pod/" "" $labels.workload ]] --since 24h
[[- end ]]
{{- if (last .).reports }}
[[- $report := reReplaceAll "/" "-" $labels.workload | toLower ]]
Or, with kubectl alone: kubectl get cpureports -n [[ $labels.namespace ]]
[[- if and (match "^[-.a-z0-9]{1,253}$" $report) (not (match "^pod-" $report)) ]] [[ $report ]] -o yaml[[ end ]]
{{- end }}[[ end ]][[ end ]]
{{- end }}

{{/* Puts the query results $counts, $limit, $request, $used, $state, $stalled and $throttled into words. */}}
{{- define "cpulens.rules.facts" -}}
[[- range $counts | sortByLabel "version" | sortByLabel "runtime" ]]
[[ .Labels.runtime ]] [[ reReplaceAll "^unknown$" "of unknown version" .Labels.version ]]
counts [[ .Value ]] CPU[[ if ne .Value 1.0 ]]s[[ end ]];[[ else ]] no runtime with a known count;[[ end ]]
[[ range $limit ]]limit [[ printf "%.4g" .Value ]][[ else ]]no limit[[ end ]]
[[- range $request ]], request [[ printf "%.4g" .Value ]][[ end ]];
[[- range $used ]] uses [[ printf "%.2f" .Value ]] CPUs;[[ end ]]
[[- range $state ]] state [[ .Labels.state ]]
[[- range $stalled ]], stalled [[ printf "%.0f" .Value ]]% of the time[[ end ]];[[ end ]]
[[ range $throttled ]]throttled in [[ printf "%.0f" .Value ]]% of periods
[[- else ]]no throttling data[[ end ]].
{{- end }}
