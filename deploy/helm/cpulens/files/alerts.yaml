# Prometheus rules for cpulens. Load this file with `rule_files`, or set prometheus.rules.enabled in the chart.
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
          unless on (cluster, namespace, pod) cpulens_container_info{ignored="true"}

      - record: cpulens:container_cpu_usage:rate5m
        expr: max by (cluster, namespace, pod, container) (rate(cpulens_container_cpu_usage_seconds_total[5m]))

      # Only containers throttled in over a quarter of their periods. The kernel counts no periods while a container
      # sleeps, so without the floor a rare burst would look like constant throttling.
      - record: cpulens:container_throttled:ratio5m
        expr: |
          max by (cluster, namespace, pod, container) (
            rate(cpulens_container_cpu_throttled_periods_total[5m])
            / (rate(cpulens_container_cpu_periods_total[5m]) > 1)
          ) > 0.25

      - record: cpulens:container_over_request:ratio5m
        expr: |
          cpulens:container_cpu_usage:rate5m
          / max by (cluster, namespace, pod, container) (cpulens_container_request_cpus) > 1

      # A finding together with evidence that it hurts. The alerts look back ten minutes over these series, so
      # that replacing the agent or the pod, after which a rate reads low for five, does not resolve an alert.
      - record: cpulens:container:harmed
        labels:
          kind: exceeds_limit
        expr: |
          cpulens:container:watched
          and on (cluster, namespace, pod, container)
            cpulens_container_finding{kind=~"exceeds_limit|pool_exceeds_limit", severity="warning"}
          and on (cluster, namespace, pod, container) cpulens:container_throttled:ratio5m

      - record: cpulens:container:harmed
        labels:
          kind: undersized
        expr: |
          cpulens:container:watched
          and on (cluster, namespace, pod, container)
            cpulens_container_finding{kind="undersized", severity="warning"}
          and on (cluster, namespace, pod, container)
            cpulens:container_cpu_usage:rate5m
            >= 0.8 * clamp_min(min by (cluster, namespace, pod, container) (cpulens_runtime_cpus), 1)

      - record: cpulens:container:harmed
        labels:
          kind: shares_read_as_unset
        expr: |
          cpulens:container:watched
          and on (cluster, namespace, pod, container)
            cpulens_container_finding{kind="shares_read_as_unset", severity="warning"}
          and on (cluster, namespace, pod, container)
            max by (cluster, namespace, pod, container) (cpulens_runtime_cpus{runtime=~"jvm|openj9"})
            >= 4 * (
              ceil(max by (cluster, namespace, pod, container) (cpulens_container_request_cpus))
              or group by (cluster, namespace, pod, container) (cpulens_container_info)
            )

      - record: cpulens:container:harmed
        labels:
          kind: changed_since_start
        expr: |
          cpulens:container:watched
          and on (cluster, namespace, pod, container)
            cpulens_container_finding{kind="changed_since_start", severity="warning"}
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
          cpulens:container:watched
          and on (cluster, namespace, pod, container)
            cpulens_container_finding{kind="spec_not_enforced", severity="warning"}
          and on (cluster, namespace, pod, container) (
            cpulens:container_throttled:ratio5m or cpulens:container_over_request:ratio5m
          )

      - record: cpulens:container:harmed
        labels:
          kind: rewritten_on_admission
        expr: |
          cpulens:container:watched
          and on (cluster, namespace, pod, container)
            cpulens_container_finding{kind="rewritten_on_admission", severity="warning"}
          and on (cluster, namespace, pod, container) (
            cpulens:container_throttled:ratio5m
            or cpulens:container_over_request:ratio5m
            or cpulens_container_finding{kind=~"sized_by_request|undersized|ray_single_task"}
          )

      # Left out: runtimes that build no pool by themselves, and owners whose pods are not meant to be alike.
      - record: cpulens:replica:cpus
        expr: |
          max by (cluster, namespace, pod, container, runtime) (
            cpulens_runtime_cpus{runtime=~"jvm|openj9|go|dotnet|erlang|nginx|haproxy|envoy"}
          )
          * on (cluster, namespace, pod, container) group_left (workload)
            cpulens:container:watched{workload!~"(DaemonSet|Job|CronJob|RayCluster|Node|Pod)/.*"}

      - alert: CpulensOversizedAndThrottled
        expr: |
          group by (cluster, namespace, workload) (
            last_over_time(cpulens:container:harmed{kind="exceeds_limit"}[10m])
          )
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A program is sized for far more CPUs than its limit, and is throttled.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} is sized for at least twice its CPU limit and is throttled
            in over a quarter of its periods.
            {{- with printf "cpulens:container:harmed{kind=%q,cluster=%q,namespace=%q,workload=%q}"
            "exceeds_limit" $labels.cluster $labels.namespace $labels.workload | query | sortByLabel "pod" }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ first . | label "pod" }}{{ end }}
          runbook_url: docs/alerts.md#cpulensoversizedandthrottled

      - alert: CpulensUndersizedAndBusy
        expr: |
          group by (cluster, namespace, workload) (
            last_over_time(cpulens:container:harmed{kind="undersized"}[10m])
          )
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A runtime counts too few CPUs, and keeps those few busy.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} counts at most half of the CPUs it was given and
            keeps them busy.
            {{- with printf "cpulens:container:harmed{kind=%q,cluster=%q,namespace=%q,workload=%q}"
            "undersized" $labels.cluster $labels.namespace $labels.workload | query | sortByLabel "pod" }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ first . | label "pod" }}{{ end }}
          runbook_url: docs/alerts.md#cpulensundersizedandbusy

      - alert: CpulensSharesReadAsUnset
        expr: |
          group by (cluster, namespace, workload) (
            last_over_time(cpulens:container:harmed{kind="shares_read_as_unset"}[10m])
          )
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A JVM takes its CPU request for no setting, and counts the whole node.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} runs a JVM that sized itself for the whole node,
            at least four times its request.
            {{- with printf "cpulens:container:harmed{kind=%q,cluster=%q,namespace=%q,workload=%q}"
            "shares_read_as_unset" $labels.cluster $labels.namespace $labels.workload | query | sortByLabel "pod" }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ first . | label "pod" }}{{ end }}
          runbook_url: docs/alerts.md#cpulenssharesreadasunset

      - alert: CpulensSizedBeforeResize
        expr: |
          group by (cluster, namespace, workload) (
            last_over_time(cpulens:container:harmed{kind="changed_since_start"}[10m])
          )
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A runtime is under load with pools sized for CPUs that have since changed.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} is under load with pools sized before its CPUs
            changed twofold or more.
            {{- with printf "cpulens:container:harmed{kind=%q,cluster=%q,namespace=%q,workload=%q}"
            "changed_since_start" $labels.cluster $labels.namespace $labels.workload | query | sortByLabel "pod" }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ first . | label "pod" }}{{ end }}
          runbook_url: docs/alerts.md#cpulenssizedbeforeresize

      - alert: CpulensSpecNotEnforced
        expr: |
          group by (cluster, namespace, workload) (
            last_over_time(cpulens:container:harmed{kind="spec_not_enforced"}[10m])
          )
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: The kernel does not hold the CPU limit in the pod's spec.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} runs under another CPU limit than its spec says,
            and is throttled or using more than it requested.
            {{- with printf "cpulens:container:harmed{kind=%q,cluster=%q,namespace=%q,workload=%q}"
            "spec_not_enforced" $labels.cluster $labels.namespace $labels.workload | query | sortByLabel "pod" }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ first . | label "pod" }}{{ end }}
          runbook_url: docs/alerts.md#cpulensspecnotenforced

      - alert: CpulensRewrittenOnAdmission
        expr: |
          group by (cluster, namespace, workload) (
            last_over_time(cpulens:container:harmed{kind="rewritten_on_admission"}[10m])
          )
        for: 25m
        labels:
          severity: warning
        annotations:
          summary: A pod was admitted with other CPU values than its template, and it matters.
          description: >-
            {{ $labels.namespace }}/{{ $labels.workload }} was admitted with other CPU values than its template,
            and is short of CPU or sized by the new values.
            {{- with printf "cpulens:container:harmed{kind=%q,cluster=%q,namespace=%q,workload=%q}"
            "rewritten_on_admission" $labels.cluster $labels.namespace $labels.workload | query | sortByLabel "pod" }}
            Run: kubectl cpulens -n {{ $labels.namespace }} {{ first . | label "pod" }}{{ end }}
          runbook_url: docs/alerts.md#cpulensrewrittenonadmission

      - alert: CpulensReplicasDisagree
        expr: |
          max by (cluster, namespace, workload) (
            max by (cluster, namespace, workload, container, runtime) (last_over_time(cpulens:replica:cpus[5m]))
            /
            min by (cluster, namespace, workload, container, runtime) (last_over_time(cpulens:replica:cpus[5m]))
          ) >= 4
        for: 1h
        labels:
          severity: info
        annotations:
          summary: Replicas of one workload count very different numbers of CPUs.
          description: >-
            One replica of {{ $labels.namespace }}/{{ $labels.workload }} counts {{ $value | humanize }} times
            as many CPUs as another.
          runbook_url: docs/alerts.md#cpulensreplicasdisagree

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
          > on (cluster) group_left () 2 * quantile by (cluster) (0.5, cpulens:node_requested:ratio)
          and on (cluster) count by (cluster) (cpulens:node_requested:ratio) >= 3
        for: 1h
        labels:
          severity: info
        annotations:
          summary: One node is nearly full while most stand half empty.
          description: >-
            Pods request {{ $value | humanizePercentage }} of the CPUs of {{ $labels.node }},
            over twice the share on the median node.
          runbook_url: docs/alerts.md#cpulensnodeloadedbeyondpeers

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
          runbook_url: docs/alerts.md#cpulensagentdown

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
          runbook_url: docs/alerts.md#cpulensabsent

      # The five minutes allow for the scrape interval and for a node's clock being off.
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
          runbook_url: docs/alerts.md#cpulensagentstale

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
            The agent on {{ $labels.node }} sees no host processes or no containers, or fails to read most of them.
          runbook_url: docs/alerts.md#cpulensagentblind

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
          runbook_url: docs/alerts.md#cpulensagentdenied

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
          runbook_url: docs/alerts.md#cpulensapiunreachable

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
          runbook_url: docs/alerts.md#cpulensseriesdropped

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
          runbook_url: docs/alerts.md#cpulenslabelsoverwritten
