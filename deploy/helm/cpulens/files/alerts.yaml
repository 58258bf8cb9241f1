# Generated from deploy/helm/cpulens by deploy/render-manifest. Edit the chart, not this file.
# Load it with Prometheus's rule_files, or set prometheus.rules.enabled in the chart.
#
# During a rollout two agents can report one node, and a container can hold several runtimes, so each side of a join
# is aggregated first. `cluster` keeps the clusters of a shared Prometheus apart, and may be absent.
groups:
  # One group, so that each rule sees what the rules above it have just recorded.
  - name: cpulens.workloads
    rules:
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
              deriv(cpulens_container_cpu_usage_seconds_total[5m])
              and on (cluster, namespace, pod, container) cpulens:container:watched{workload=~"(Cron)?Job/.+"}
              and cpulens_container_cpu_usage_seconds_total offset 2m
              unless cpulens_container_cpu_usage_seconds_total offset 5m
              unless resets(cpulens_container_cpu_usage_seconds_total[5m]) > 0
            )
            or rate(cpulens_container_cpu_usage_seconds_total[5m])
          )

      - record: cpulens:container_stalled:ratio5m
        expr: |
          max by (cluster, namespace, pod, container) (
            (
              deriv(cpulens_container_cpu_stalled_seconds_total[5m])
              and on (cluster, namespace, pod, container) cpulens:container:watched{workload=~"(Cron)?Job/.+"}
              and cpulens_container_cpu_stalled_seconds_total offset 2m
              unless cpulens_container_cpu_stalled_seconds_total offset 5m
              unless resets(cpulens_container_cpu_stalled_seconds_total[5m]) > 0
            )
            or rate(cpulens_container_cpu_stalled_seconds_total[5m])
          )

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
            rate(cpulens_container_cpu_throttled_periods_total[5m])
            / (rate(cpulens_container_cpu_periods_total[5m]) > 0)
          )

      # Only the containers that count as throttled. The kernel counts no periods while a container sleeps, so
      # without the floor a rare burst would look like constant throttling. An older agent exports no stalled time.
      - record: cpulens:container_throttled:ratio5m
        expr: |
          cpulens:container_throttled_periods:ratio5m > 0.25
          and on (cluster, namespace, pod, container)
            rate(cpulens_container_cpu_periods_total[5m]) > 1
          unless cpulens:container_stalled:ratio5m < 0.01

      - record: cpulens:container_over_request:ratio5m
        expr: |
          cpulens:container_cpu_usage:rate5m
          / max by (cluster, namespace, pod, container) (cpulens_container_request_cpus)
          > 1

      # The warnings of the containers that use enough CPU to matter.
      - record: cpulens:container:warned_in_use
        expr: |
          cpulens:container:warned
          and on (cluster, namespace, pod, container) cpulens:container_cpu_usage:rate5m >= 0.02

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
            >= 0.8 * clamp_min(min by (cluster, namespace, pod, container) (cpulens_runtime_cpus), 1)

      # A request that is not known is taken as 1 CPU, the least that gives the default shares or weight.
      - record: cpulens:container:harmed
        labels:
          kind: shares_read_as_unset
        expr: |
          cpulens:container:warned_in_use{kind="shares_read_as_unset"}
          and on (cluster, namespace, pod, container)
            max by (cluster, namespace, pod, container) (cpulens_runtime_cpus{runtime=~"jvm"})
            >= 4 * (
              ceil(max by (cluster, namespace, pod, container) (cpulens_container_request_cpus))
              or group by (cluster, namespace, pod, container) (cpulens:container:warned)
            )
          and on (cluster, namespace, pod, container) (
            cpulens:container_over_request:ratio5m
            or (
              cpulens:container_cpu_usage:rate5m > 1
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
            cpulens:container_cpu_usage:rate5m >= 0.8 * min by (cluster, namespace, pod, container) (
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
          and on (cluster, namespace, pod, container) cpulens_container_harm_cpus >= 0.1

      # Where the agent does not know a Job's owner, the name tells: a CronJob appends the minutes since 1970.
      - record: cpulens:container_harm:timestamp_seconds
        expr: |
          time() * label_replace(
            cpulens:container:harmed,
            "workload", "CronJob/$1", "workload", "Job/(.+)-(2[6-9]|[3-9][0-9])[0-9]{6}"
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
          time() - (last_over_time(cpulens:workload_harm:timestamp_seconds{workload=~"(Cron)?Job/.+"}[26h]) > 0)
          > 600
          and on (cluster, namespace, workload, kind) cpulens:container_harm:timestamp_seconds

      # The time, while a workload is harmed. A job gets one 0 when it has since run with no harm before or after.
      - record: cpulens:workload_harm:timestamp_seconds
        expr: |
          max by (cluster, namespace, workload, kind) (cpulens:container_harm:timestamp_seconds)
          or
          0 * (
            (last_over_time(cpulens:workload_harm:timestamp_seconds{workload=~"(Cron)?Job/.+"}[26h]) > 0)
            < time() - 2 * 600
            and on (cluster, namespace, workload) label_replace(
              cpulens:container:watched{workload=~"(Cron)?Job/.+"} offset 600s,
              "workload", "CronJob/$1", "workload", "Job/(.+)-(2[6-9]|[3-9][0-9])[0-9]{6}"
            )
          )

      # Looks back, so that replacing the agent or the pod, after which a rate reads low, does not resolve an alert.
      # A job that was harmed in two runs in a row stays harmed until its next run is overdue.
      - record: cpulens:workload:harmed
        expr: |
          group by (cluster, namespace, workload, kind) (
            max_over_time(cpulens:workload_harm:timestamp_seconds[10m]) > 0
            or
            time() - (last_over_time(cpulens:workload_harm:timestamp_seconds{workload=~"(Cron)?Job/.+"}[26h]) > 0)
            <= max_over_time(cpulens:job_harm_pause:seconds[26h]) + 600
          )

      - alert: CpulensOversizedAndThrottled
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="exceeds_limit"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A program is sized for far more CPUs than its limit, and is throttled.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} is sized for at least twice its CPU limit
            and is throttled in over 25% of its periods.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "exceeds_limit" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- if printf "cpulens:container:warned{%s,kind=%q} @ %.3f" $it "pool_exceeds_limit" $then | query }}
            a pool of threads or workers is sized for the node;{{ end }}
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

      - alert: CpulensUndersizedAndBusy
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="undersized"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A runtime counts too few CPUs, and keeps those few busy.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} counts at most half of the CPUs it was given
            and uses at least 80% of those.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "undersized" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

      - alert: CpulensSharesReadAsUnset
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="shares_read_as_unset"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A JVM takes its CPU request for no setting, and counts the whole node.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} runs a JVM that sized itself for the whole node,
            at least 4 times its request, and uses over 100% of its request.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "shares_read_as_unset" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

      - alert: CpulensSizedBeforeResize
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="changed_since_start"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A runtime is under load with pools sized for CPUs that have since changed.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} is under load with pools sized before its CPUs
            changed twofold or more.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "changed_since_start" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- range printf $cpus $it "start" $then | query | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} counted {{ .Value }} at start;{{ end }}
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

      - alert: CpulensSpecNotEnforced
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="spec_not_enforced"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: The kernel does not hold the CPU limit in the pod's spec.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} runs under another CPU limit than its spec says,
            and is throttled or uses over 100% of its request.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "spec_not_enforced" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

      - alert: CpulensRewrittenOnAdmission
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="rewritten_on_admission"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A pod was admitted with other CPU values than its template, and it matters.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} was admitted with other CPU values than its template,
            and is short of CPU or sized by the new values.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "rewritten_on_admission" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

      - alert: CpulensPoolSpins
        expr: |
          group by (cluster, namespace, workload) (cpulens:workload:harmed{kind="pool_spins"})
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A pool's workers burn CPU while they wait for work.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} has a pool whose workers burn CPU while they wait,
            and a harm of at least 0.1 CPUs.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $harm := printf "%s,workload=%q,kind=%q" $here $labels.workload "pool_spins" }}
            {{- range printf "max(max_over_time(cpulens:workload_harm:timestamp_seconds{%s}[93600s]))" $harm | query }}
            {{- $then := .Value }}
            {{- with printf "cpulens:container_harm:timestamp_seconds{%s} @ %.3f" $harm $then | query
            | sortByLabel "container" | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}{{ $container := first . | label "container" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $cpus := "cpulens:harmed_container:cpus{%s,of=%q} @ %.3f" }}
            {{- $counts := printf $cpus $it "count" $then | query }}
            {{- $limit := printf $cpus $it "limit" $then | query }}
            {{- $request := printf $cpus $it "request" $then | query }}
            {{- $used := printf "cpulens:container_cpu_usage:rate5m{%s} @ %.3f" $it $then | query }}
            {{- $state := printf "cpulens:container:load_state{%s} @ %.3f" $it $then | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s} @ %.3f" $it $then | query }}
            {{- $throttled := printf "100 * cpulens:container_throttled_periods:ratio5m{%s} @ %.3f" $it $then | query }}
            Container {{ $container }}{{ if gt (len .) 1 }} (1 of {{ len . }} harmed){{ end }}:
            {{- range printf $cpus $it "harm" $then | query }}
            harm {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- if match "^(Cron)?Job/" $labels.workload }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }} --since 24h
            {{- else if printf "cpulens_container_info{%s}" $it | query }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $pod }}
            {{- else }}
            Pod {{ $pod }} is no longer reported.
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ reReplaceAll "^Pod/" "" $labels.workload }} --since 24h
            {{- end }}{{ end }}{{ end }}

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
          max by (cluster, namespace, workload, container, runtime) (last_over_time(cpulens:replica:cpus[5m]))
          /
          min by (cluster, namespace, workload, container, runtime) (last_over_time(cpulens:replica:cpus[5m]))
          and on (cluster, namespace, workload, container) (
            last_over_time(cpulens:replica:cpus[5m])
            and on (cluster, namespace, pod, container)
              max_over_time(cpulens:container_cpu_usage:rate5m[5m]) >= 0.02
          )

      - alert: CpulensReplicasDisagree
        expr: |
          max by (cluster, namespace, workload) (cpulens:replica_spread:ratio) >= 4
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Replicas of one workload count very different numbers of CPUs.
          description: >-
            One replica of {{ $labels.namespace }}/{{ $labels.workload }} counts {{ $value | humanize }} times
            as many CPUs as another.
            {{- $here := printf "cluster=%q,namespace=%q" $labels.cluster $labels.namespace }}
            {{- $last := "last_over_time(%s{%s}[5m])" }}
            {{- range printf "topk(1, cpulens:replica_spread:ratio{%s,workload=%q})" $here $labels.workload | query }}
            {{- $container := .Labels.container }}{{ $runtime := .Labels.runtime }}
            {{- $alike := printf "%s,workload=%q,container=%q,runtime=%q" $here $labels.workload $container $runtime
            | printf $last "cpulens:replica:cpus" }}
            {{- range $end := args "max" "min" }}
            {{- with printf "%s == scalar(%s(%[1]s))" $alike $end | query | sortByLabel "pod" }}
            {{- $pod := first . | label "pod" }}
            {{- $it := printf "%s,pod=%q,container=%q" $here $pod $container }}
            {{- $counts := printf "%s,runtime=%q" $it $runtime | printf $last "cpulens_runtime_cpus"
            | printf "max by (runtime, version) (%s)" | query }}
            {{- $limit := printf $last "cpulens_container_quota_cpus" $it | printf "max(%s)" | query }}
            {{- $request := printf $last "cpulens_container_request_cpus" $it | printf "max(%s)" | query }}
            {{- $used := printf $last "cpulens:container_cpu_usage:rate5m" $it | query }}
            {{- $state := printf "cpulens:container:load_state{%s}" $it | query }}
            {{- $stalled := printf "100 * cpulens:container_stalled:ratio5m{%s}" $it | query }}
            {{- $throttled := printf $last "cpulens:container_throttled_periods:ratio5m" $it
            | printf "100 * %s" | query }}
            Container {{ $container }} of {{ $pod }}:
            {{- range $counts | sortByLabel "version" | sortByLabel "runtime" }}
            {{ .Labels.runtime }} {{ reReplaceAll "^unknown$" "of unknown version" .Labels.version }}
            counts {{ .Value }} CPU{{ if ne .Value 1.0 }}s{{ end }};{{ else }} no runtime with a known count;{{ end }}
            {{ range $limit }}limit {{ printf "%.4g" .Value }}{{ else }}no limit{{ end }}
            {{- range $request }}, request {{ printf "%.4g" .Value }}{{ end }};
            {{- range $used }} uses {{ printf "%.2f" .Value }} CPUs;{{ end }}
            {{- range $state }} state {{ .Labels.state }}
            {{- range $stalled }}, stalled {{ printf "%.0f" .Value }}% of the time{{ end }};{{ end }}
            {{ range $throttled }}throttled in {{ printf "%.0f" .Value }}% of periods
            {{- else }}no throttling data{{ end }}.
            {{- end }}{{ end }}{{ end }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ $labels.workload }}

  - name: cpulens.nodes
    rules:
      - record: cpulens:node_requested:ratio
        expr: |
          max by (cluster, node) (last_over_time(cpulens_node_cpus{kind="requested"}[5m]))
          / (max by (cluster, node) (last_over_time(cpulens_node_cpus{kind="allocatable"}[5m])) > 0)

      - alert: CpulensNodeLoadedBeyondPeers
        expr: |
          cpulens:node_requested:ratio > 0.8
          and
          cpulens:node_requested:ratio
          > on (cluster) group_left ()
            2 * quantile by (cluster) (0.5, cpulens:node_requested:ratio)
          and on (cluster) count by (cluster) (cpulens:node_requested:ratio) >= 3
        for: 1h
        labels:
          severity: info
        annotations:
          summary: One node is far fuller than most.
          description: >-
            Pods request {{ $value | humanizePercentage }} of the CPUs of {{ $labels.node }},
            over 2 times the share on the median node.

  # Where two agents report one node, the healthier one counts.
  - name: cpulens.agents
    rules:
      # The second selector is for a job that finds pods by annotation and copies their labels.
      - alert: CpulensAgentDown
        expr: |
          (up{job="cpulens"} == 0 or up{app_kubernetes_io_name="cpulens"} == 0)
          unless on (cluster, node) cpulens_build_info
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Prometheus cannot scrape a cpulens agent.
          description: >-
            The agent at {{ $labels.instance }} does not answer, so its node's pods raise no alerts.

      - alert: CpulensAbsent
        expr: |
          absent(cpulens_build_info)
        for: 30m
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
          > 300 + 3 * max by (cluster, node) (cpulens_scan_interval_seconds)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A cpulens agent serves old data.
          description: >-
            The agent on {{ $labels.node }} last finished a scan {{ $value | humanizeDuration }} ago.

      - alert: CpulensAgentBlind
        expr: |
          group by (cluster, node) (
            max by (cluster, node) (cpulens_host_pids_visible) == 0
            or max by (cluster, node) (cpulens_containers) == 0
            or
            max by (cluster, node) (
              sum without (state) (cpulens_containers{state!~"timeout|unreadable"})
              / sum without (state) (cpulens_containers)
            ) < 0.5
          )
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A cpulens agent cannot see its node's containers.
          description: >-
            The agent on {{ $labels.node }} sees no host processes or no containers,
            or fails to read over 50% of them.

      # The chart leaves this out in the basic tier, where denial is the intent.
      - alert: CpulensAgentDenied
        expr: |
          min by (cluster, node) (
            sum without (state) (cpulens_containers{state="denied"}) / sum without (state) (cpulens_containers)
          ) > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: A cpulens agent may not read its node's processes.
          description: >-
            The agent on {{ $labels.node }} is denied {{ $value | humanizePercentage }} of the containers,
            so it predicts no count for them.

      - alert: CpulensApiUnreachable
        expr: |
          count by (cluster) (max by (cluster, node) (cpulens_kube_api_up) == 0)
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: cpulens agents cannot read the Kubernetes API.
          description: >-
            Agents on {{ $value }} node(s) cannot list pods, so specs, workloads and opt-outs are old or missing there.

      - alert: CpulensSeriesDropped
        expr: |
          count by (cluster) (max by (cluster, node) (rate(cpulens_series_dropped_total[10m])) > 0)
        for: 30m
        labels:
          severity: info
        annotations:
          summary: cpulens agents leave containers out of their scrapes.
          description: >-
            Agents on {{ $value }} node(s) have reached --max-series.

      - alert: CpulensLabelsOverwritten
        expr: |
          group by (cluster) (cpulens_container_info{exported_pod!=""})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Prometheus replaces the pod labels of cpulens series.
          description: >-
            Every container is attributed to the agent's own pod. Set honor_labels: true in the scrape job.
