# The names that were released up to 0.9.0, which scripts, dashboards and values files depend on. tests/released fails if one is
# gone. The product may have more: add a name here when it is released, and never take one out.

# $NODE is the unpacked recording node-b. In it, facts.json is its --record, rare.json a made-up recording, day.json one
# with a history, app.yaml a manifest with a warning, and checked.json its --check. own.yaml is a manifest whose image is in
# images/ and in .cpulens.yaml.
flags:
  # Each succeeds.
  calls:
    - --help
    - -h
    - --version
    - --once --root=$NODE/root --state-dir=$NODE/state
    - --list --root=$NODE/root --state-dir=$NODE/state --kube-objects=$NODE/api --slot-cpus=1 --output=json
    - --list --root=$NODE/root --state-dir=$NODE/state --kube-api=none --what-if=weight-formula=quadratic
    - --inspect=legacy --root=$NODE/root --state-dir=$NODE/state --what-if=request=2,limit=none --output=text
    - --predict=jvm@21 --request=1 --limit=2 --cgroup=v2 --node-cpus=8 --weight-formula=quadratic
    - --predict=jvm@21 --cgroup=v1 --shares=512 --quota-us=50000 --period-us=50000 --parent-quota-us=100000
    - --predict=jvm@21 --weight=39 --cgroupns=tree --cpuset=0-3 --affinity=1-2
    - --predict=jvm@21 --missing-controller=memory --missing-row=cpuset --arg=-Xint
    - --predict=go@1.25.1 --env=GOMAXPROCS=2 --build=go.mod=1.24
    - --predict=jvm@21 --host-sys --v1-controller=memory -o markdown --strict
    - --list --root=$NODE/root --state-dir=$NODE/state -n shop -c ignite -o patch --units --no-read-memory
    - --inspect=deploy/search --replay=$NODE/facts.json --namespace=staging --container=search --output=markdown
    - --list --replay=$NODE/facts.json --what-if=cgroup=v2,version=jvm@21.0.9,node-cpus=96,env=A=b
    - --once --replay=$NODE/facts.json --node-name=node-b
    - --record=- --root=$NODE/root --state-dir=$NODE/state -n shop --namespace-exclude=web
    - --audit $NODE/facts.json --workload=deploy/search --what-if=limit=1 --slot-cpus=1 --findings-only -o markdown
    - --check $NODE/app.yaml --replay=$NODE/facts.json --cgroup=v1 --node-cpus=36 --build=libc=musl -o patch
    - --list --root=$NODE/root --state-dir=$NODE/state --since=24h --denied-user-file=$NODE/user -o html
    - --record=- --root=$NODE/root --state-dir=$NODE/state --since=1h
    - --inspect=cronjob/report --replay=$NODE/day.json --since=24h -o html
    - --audit $NODE/day.json --since=24h --baseline $NODE/rare.json -o html
    - --check $NODE/app.yaml --baseline=$NODE/checked.json -o sarif
    - --check $NODE/own.yaml --config=$NODE/.cpulens.yaml -o html
    - --check $NODE/own.yaml -o images
    - --check $NODE/own.yaml --images=$NODE/images -o config
  # Each succeeds with --kube-api, on a cluster whose agent serves day.json.
  cluster:
    - --cluster --agent-namespace=sre --parallel=1 --qps=9999 --timeout=1m --save=$NODE/saved
    - --cluster -n shop -l app=web --since=24h --baseline $NODE/rare.json
    - --cluster --selector=app=web --workload=deploy/web
    - --cluster --inspect=shop/web-0
    - --cluster --publish -o json
  # These need a live node or kubectl, so it is enough that --help lists them.
  listed: [--sample, --context, --kubeconfig]
  # kubectl cpulens takes all of these.
  plugin:
    [-A, --all-namespaces, -n=a, --namespace=a, -l=a, --selector=a, -c=a, --container=a, -o=json, --output=json,
     --what-if=limit=1, --findings-only, --strict, --debug, --debug-node, --image=a, --save=a, --parallel=1, --timeout=1s,
     --agent-namespace=a, --context=a, --kubeconfig=a, --help, -h, --version,
     --since=24h, --sample=10s, --baseline=., -o=html]
  # An agent starts with all of these, beside --web.listen-address, --kube-api and --node-name.
  agent:
    - --root=$NODE/root
    - --cgroup-root=/kubepods
    - --state-dir=$NODE/state
    - --read-timeout=60s
    - --interval=1m
    - --max-watches=100
    - --namespace-include=shop,w*
    - --namespace-exclude=kube-*
    - --findings-only
    - --max-series=1000
    - --kube-token-file=$NODE/token
    - --kube-ca-file=/dev/null
    - --kube-refresh=1m
    - --no-kube-owners
    - --web.health-address=127.0.0.1:0
    - --no-facts
    - --no-read-memory
    - --units

# With the flag that each stands for.
environment:
  CPULENS_ROOT: --root
  CPULENS_CGROUP_ROOT: --cgroup-root
  CPULENS_STATE_DIR: --state-dir
  CPULENS_READ_TIMEOUT: --read-timeout
  CPULENS_NO_KUBE_OWNERS: --no-kube-owners
  CPULENS_UNITS: --units
  CPULENS_NO_READ_MEMORY: --no-read-memory
  CPULENS_DENIED_USER_FILE: --denied-user-file
  CPULENS_NAMESPACE: --agent-namespace
  NODE_NAME: --node-name

# The file that --check reads from the current folder, with every key.
config:
  .cpulens.yaml:
    images:
      - {match: own/app, runtime: go@1.24, build: {automaxprocs: 1.6.0}, env: {GOMAXPROCS: "2"}}
      - {match: own/search*, runtime: jvm@17.0.9, args: ["-XX:ActiveProcessorCount=2"]}
      - {match: own/*, runtime: none}

exit_codes:
  0:
    - --predict=jvm@21 --limit=2
    - --inspect=ignite-guaranteed --root=$NODE/root --state-dir=$NODE/state
    - --list --root=$NODE/root --state-dir=$NODE/state --namespace-include=none
    - --record=- --root=$NODE/root --state-dir=$NODE/state
    - --check $NODE/app.yaml --what-if=version=jvm@21.0.9
    - --audit $NODE/rare.json $NODE/absent -n healthy
    - --check $NODE/app.yaml --baseline=$NODE/checked.json
    - --check $NODE/app.yaml -o images
    - --check $NODE/app.yaml -o config
  1:
    - --predict=jvm@8u212 --limit=2
    - --inspect=legacy --root=$NODE/root --state-dir=$NODE/state
    - --list --root=$NODE/root --state-dir=$NODE/state
    - --once --root=$NODE/root --state-dir=$NODE/state
    - --check $NODE/app.yaml
    - --audit $NODE/facts.json
  2:
    - --no-such-flag
    - --predict=cobol@85
    - --inspect=no-such-pod --root=$NODE/root --state-dir=$NODE/state
    - --list --root=$NODE/no-such-root
    - --check $NODE/app.yaml $NODE/absent
    - --audit $NODE/absent
    - --audit $NODE/facts.json --workload=deploy/absent
    - --check $NODE/app.yaml --images=$NODE/absent
    - --check $NODE/app.yaml --config=$NODE/absent
  3:
    - --predict=jvm@17 --cgroup=v1 --request=500m --strict
    - --check $NODE/app.yaml --what-if=version=jvm@11 --strict
    - --audit $NODE/rare.json $NODE/absent -n healthy --strict

# The keys of each call's document. An array is written as one of its elements.
json:
  --list: &report
    <<: {schema, cpulens, time}
    node: &node
      <<: {name, cgroup, online_cpus, capacity_cpus, reserved_cpus, allocatable_cpus, requested_cpus, limited_cpus,
           exclusive_cpus, shared_cpus, slots, free_slots}
      findings: &finding {kind, severity, runtime, why, fix, confirm, ignored, edits: {kind, patchable}}
    containers:
      # The `before` of a what-if lacks it.
      ended:
      <<: &container
        <<: {namespace, pod, container, id, name, started_by, workload, image, state, harm_cpus, unseen, threads, notes}
        template: &resources {request_cpus, limit_cpus}
        spec: *resources
        cgroup:
          <<: [&limits {shares, weight, quota_cpus, cpuset, cpuset_cpus, effective_cpus},
               {path, burst_cpus, usage_seconds, periods, throttled_periods, throttled_seconds}]
        runtimes: &runtime
          {name, version, library_version, rule, cpus, cpus_basis, counts, why, sized, notes, cpus_at_start, start_basis,
           start_range, start_evidence, cpus_if_restarted, changes, resources, pid, processes, cpus_by_rule}
        pools: {name, kind, size, library}
        load: &load
          {window_seconds, since_start, usage_cpus, throttled_ratio, throttled_seconds, pressure_ratio, state, stalled_ratio}
        history: {<<: *limits, time, seen_live, runtime_cpus}
        findings: *finding
        problems: {reason, text}
  --inspect: *report
  --what-if:
    <<: *report
    containers:
      <<: *container
      ended:
      # A changed container has neither, and one whose files cannot be read has no `what_if`.
      history:
      template:
      what_if: {findings_added, findings_removed, assumptions, may_stay_throttled, before: {<<: *container, problems}}
  --list --since:
    node:
      coverage: &coverage {from, gaps: {from, to}, dropped_until}
    containers:
      <<: {started, ended, superseded}
      load_history: {time, seconds, usage_cpus, stalled_ratio}
      worst: &worst {from, to, pod, load: *load}
      count_changes: &count_change {time, runtime, cpus_before, cpus_before_range, cpus, cpus_range}
  --predict: {schema, cpulens, runtime: *runtime, cgroup: *limits, assumptions, findings: *finding}
  --check:
    <<: {schema, cpulens, assumptions}
    containers:
      <<: [{file, line, source, assumptions, not_known, ended},
           # A manifest has none of these.
           {history, problems, pools, load},
           *container]
      findings: {<<: *finding, in_baseline}
    unknown: &remark {file, line, source, subject, image, reason}
    skipped: *remark
    learned: {match, runtime, build, env, args}
  --audit:
    <<: {schema, cpulens, time}
    workloads:
      <<: &workload
          {namespace, workload, container, replicas, unknown_replicas, states, worst_pod, request_cpus, request_range,
           limit_cpus, limit_range, effective_cpus, effective_range, harm_cpus, throttled_cpus, idle_cpus, threads}
      runtimes: {name, version, replicas, cpus, cpus_range, cpus_before, cpus_before_range}
      load: *load
      findings: {<<: *finding, replicas}
      what_if: {replicas_changed, findings_added, findings_removed, assumptions}
    nodes: {<<: *node, containers, with_warnings, time, cpulens}
    missing: {input, node, reason}
  --audit --since:
    workloads: {ended_replicas, worst: *worst, count_changes: *count_change, findings: {superseded}}
    nodes: {coverage: *coverage}
  --audit --baseline:
    baseline_time:
    workloads:
      baseline:
        <<: {replicas, harm_cpus, limit_cpus, limit_range, findings_added, findings_removed, incomparable}
        runtimes: &runtimes {name, version, replicas, cpus, cpus_range}
        load: *load
    gone: {<<: *workload, runtimes: *runtimes, load: *load, findings: {<<: *finding, replicas}}

# The values of load.state.
load_states: [quiet, bursts, at_limit]

# What --publish writes, and the chart defines.
cpu_report:
  name: cpureports.cpulens.io
  group: cpulens.io
  version: v1
  scope: Namespaced
  names: {kind: CpuReport, listKind: CpuReportList, plural: cpureports, singular: cpureport}
  labels: [cpulens.io/severity]
  report:
    <<: {workload, severity, reason, patch, first_seen, updated, harm_cpus}
    columns: {container, pods, runtime, count, limit, used, throt, stall, state, harm, findings}
    containers:
      <<: [*workload, {ended_replicas, count_changes}]
      runtimes: *runtimes
      load: *load
      worst: *worst
      findings: {<<: *finding, replicas, superseded, first_seen, nodes}

# The keys of each kind of edit.
edits:
  set_env: [name, value, valueFrom]
  append_to_env: [name, words]
  set_argument: [place, argument]
  config_line: [place, lines]
  set_resources: [resources]
  set_resize_policy: [resizePolicy]
  upgrade: [runtime, version, needed]
  manual: [step, lines]

findings:
  - bound_to_first_cpus
  - capacity_mismatch
  - changed_since_start
  - exceeds_limit
  - outside_pod_quota
  - pinned_below_limit
  - pool_exceeds_limit
  - pool_spins
  - ray_single_task
  - rewritten_on_admission
  - shares_read_as_unset
  - sized_by_request
  - spec_not_enforced
  - throttled_by_limit
  - undersized
  - whole_node

routes: [/, /metrics, /facts, "/facts?since=24h", /healthz, /readyz]

# Each series has its group's labels and its own.
series:
  - labels: [node, namespace, pod, container]
    names:
      cpulens_container_info: [state, workload, ignored]
      cpulens_container_cpu_shares: []
      cpulens_container_cpu_weight: []
      cpulens_container_request_cpus: []
      cpulens_container_quota_cpus: []
      cpulens_container_effective_cpus: []
      cpulens_container_cpu_usage_seconds_total: []
      cpulens_container_cpu_periods_total: []
      cpulens_container_cpu_throttled_periods_total: []
      cpulens_container_cpu_throttled_seconds_total: []
      cpulens_container_cpu_stalled_seconds_total: []
      cpulens_container_load_state: [state]
      cpulens_container_harm_cpus: []
      cpulens_container_finding: [kind, severity]
      cpulens_container_finding_ignored: [kind]
      cpulens_runtime_rule_cpus: [runtime, version]
      cpulens_runtime_cpus: [runtime, version]
      cpulens_runtime_start_cpus: [runtime, version, basis]
      cpulens_runtime_cpu_changes_total: [runtime, version]
      cpulens_runtime_cpu_discrepancy: [runtime, version]
  - labels: [node]
    names:
      cpulens_node_cpus: [kind]
      cpulens_node_finding: [kind, severity]
      cpulens_node_info: [cgroup]
      cpulens_build_info: [version]
      cpulens_containers: [state]
      cpulens_last_scan_timestamp_seconds: []
      cpulens_scan_interval_seconds: []
      cpulens_scan_duration_seconds: []
      cpulens_watch_mode: [mode]
      cpulens_watches: []
      cpulens_watch_overflows_total: []
      cpulens_host_pids_visible: []
      cpulens_read_errors_total: [reason]
      cpulens_reader_restarts_total: []
      cpulens_state_file_ok: []
      cpulens_kube_api_up: []
      cpulens_kube_api_requests_total: [code]
      cpulens_kube_api_last_success_timestamp_seconds: []
      cpulens_series_dropped_total: []

# `labels` are those that it fires with, beside `severity`.
alerts:
  CpulensOversizedAndThrottled: {severity: warning, labels: [namespace, workload]}
  CpulensUndersizedAndBusy: {severity: warning, labels: [namespace, workload]}
  CpulensSharesReadAsUnset: {severity: warning, labels: [namespace, workload]}
  CpulensSizedBeforeResize: {severity: warning, labels: [namespace, workload]}
  CpulensSpecNotEnforced: {severity: warning, labels: [namespace, workload]}
  CpulensRewrittenOnAdmission: {severity: warning, labels: [namespace, workload]}
  CpulensPoolSpins: {severity: warning, labels: [namespace, workload]}
  CpulensReplicasDisagree: {severity: info, labels: [namespace, workload]}
  CpulensNodeLoadedBeyondPeers: {severity: info, labels: [node]}
  CpulensAgentDown: {severity: warning, labels: [instance]}
  CpulensAbsent: {severity: warning, labels: []}
  CpulensAgentStale: {severity: warning, labels: [node]}
  CpulensAgentBlind: {severity: warning, labels: [node]}
  CpulensAgentDenied: {severity: warning, labels: [node]}
  CpulensApiUnreachable: {severity: warning, labels: []}
  CpulensSeriesDropped: {severity: info, labels: []}
  CpulensLabelsOverwritten: {severity: warning, labels: []}

recording_rules:
  - cpulens:container:watched
  - cpulens:container_cpu_usage:rate5m
  - cpulens:container_throttled:ratio5m
  - cpulens:container_over_request:ratio5m
  - cpulens:container:harmed{kind=exceeds_limit}
  - cpulens:container:harmed{kind=undersized}
  - cpulens:container:harmed{kind=shares_read_as_unset}
  - cpulens:container:harmed{kind=changed_since_start}
  - cpulens:container:harmed{kind=spec_not_enforced}
  - cpulens:container:harmed{kind=rewritten_on_admission}
  - cpulens:container:harmed{kind=pool_spins}
  - cpulens:replica:cpus
  - cpulens:node_requested:ratio
  - cpulens:container:warned
  - cpulens:container_harm:timestamp_seconds
  - cpulens:container_throttled_periods:ratio5m
  - cpulens:harmed_container:cpus
  - cpulens:job_harm_pause:seconds
  - cpulens:workload:harmed
  - cpulens:workload_harm:timestamp_seconds
  - cpulens:container_stalled:ratio5m
  - cpulens:container:load_state
  - cpulens:container:warned_in_use
  - cpulens:replica_spread:ratio

# Each name also holds those above it.
chart_values:
  - affinity
  - cgroupRoot
  - commonLabels
  - containerSecurityContext.appArmorProfile
  - containerSecurityContext.seLinuxOptions
  - containerSecurityContext.seccompProfile
  - daemonsetAnnotations
  - enabled
  - env
  - extraArgs
  - findingsOnly
  - fullnameOverride
  - global
  - global.imageRegistry
  - grafana.dashboard.annotations
  - grafana.dashboard.enabled
  - grafana.dashboard.labels
  - grafana.dashboard.namespace
  - image.digest
  - image.pullPolicy=Always
  - image.pullPolicy=IfNotPresent
  - image.pullPolicy=Never
  - image.registry
  - image.repository
  - image.tag
  - imagePullSecrets
  - interval
  - kubeRBACProxy.enabled
  - kubeRBACProxy.extraArgs
  - kubeRBACProxy.image.digest
  - kubeRBACProxy.image.pullPolicy=Always
  - kubeRBACProxy.image.pullPolicy=IfNotPresent
  - kubeRBACProxy.image.pullPolicy=Never
  - kubeRBACProxy.image.registry
  - kubeRBACProxy.image.repository
  - kubeRBACProxy.image.tag
  - kubeRBACProxy.port
  - kubeRBACProxy.resources
  - kubeRBACProxy.tlsSecretName
  - livenessProbe.failureThreshold
  - livenessProbe.initialDelaySeconds
  - livenessProbe.periodSeconds
  - livenessProbe.successThreshold
  - livenessProbe.timeoutSeconds
  - maxSeries
  - nameOverride
  - namespaceOverride
  - namespaces.exclude
  - namespaces.include
  - networkPolicy.dns
  - networkPolicy.egress
  - networkPolicy.enabled
  - networkPolicy.from
  - nodeSelector
  - podAnnotations
  - podLabels
  - priorityClassName
  - prometheus.podMonitor.additionalLabels
  - prometheus.podMonitor.authorization
  - prometheus.podMonitor.enabled
  - prometheus.podMonitor.interval
  - prometheus.podMonitor.metricRelabelings
  - prometheus.podMonitor.namespace
  - prometheus.podMonitor.relabelings
  - prometheus.podMonitor.scrapeTimeout
  - prometheus.podMonitor.tlsConfig
  - prometheus.rules.additionalLabels
  - prometheus.rules.additionalRuleLabels
  - prometheus.rules.disabled
  - prometheus.rules.durations.agentGap
  - prometheus.rules.durations.droppedWindow
  - prometheus.rules.durations.jobMemory
  - prometheus.rules.durations.jobMinAge
  - prometheus.rules.durations.rateWindow
  - prometheus.rules.durations.resolveAfter
  - prometheus.rules.durations.scanAge
  - prometheus.rules.enabled
  - prometheus.rules.for.CpulensAbsent
  - prometheus.rules.for.CpulensAgentBlind
  - prometheus.rules.for.CpulensAgentDenied
  - prometheus.rules.for.CpulensAgentDown
  - prometheus.rules.for.CpulensAgentStale
  - prometheus.rules.for.CpulensApiUnreachable
  - prometheus.rules.for.CpulensLabelsOverwritten
  - prometheus.rules.for.CpulensNodeLoadedBeyondPeers
  - prometheus.rules.for.CpulensOversizedAndThrottled
  - prometheus.rules.for.CpulensPoolSpins
  - prometheus.rules.for.CpulensReplicasDisagree
  - prometheus.rules.for.CpulensRewrittenOnAdmission
  - prometheus.rules.for.CpulensSeriesDropped
  - prometheus.rules.for.CpulensSharesReadAsUnset
  - prometheus.rules.for.CpulensSizedBeforeResize
  - prometheus.rules.for.CpulensSpecNotEnforced
  - prometheus.rules.for.CpulensUndersizedAndBusy
  - prometheus.rules.namespace
  - prometheus.rules.runbookUrl
  - prometheus.rules.thresholds.busyShare
  - prometheus.rules.thresholds.countOverRequestFactor
  - prometheus.rules.thresholds.deniedShare
  - prometheus.rules.thresholds.nodeCount
  - prometheus.rules.thresholds.nodeMedianFactor
  - prometheus.rules.thresholds.nodeRequestedShare
  - prometheus.rules.thresholds.overRequestFactor
  - prometheus.rules.thresholds.periodsPerSecond
  - prometheus.rules.thresholds.replicaFactor
  - prometheus.rules.thresholds.scanIntervals
  - prometheus.rules.thresholds.spinHarmCpus
  - prometheus.rules.thresholds.stalledShare
  - prometheus.rules.thresholds.throttledShare
  - prometheus.rules.thresholds.unreadShare
  - prometheus.rules.thresholds.usedCpus
  - prometheus.scrapeAnnotations
  - rbac.create
  - rbac.ownerLookups
  - rbac.viewer.create
  - rbac.viewer.subjects
  - readMemory
  - readinessProbe.failureThreshold
  - readinessProbe.initialDelaySeconds
  - readinessProbe.periodSeconds
  - readinessProbe.successThreshold
  - readinessProbe.timeoutSeconds
  - reports.activeDeadlineSeconds
  - reports.affinity
  - reports.enabled
  - reports.extraArgs
  - reports.nodeSelector
  - reports.podAnnotations
  - reports.podLabels
  - reports.priorityClassName
  - reports.resources
  - reports.schedule
  - reports.serviceAccount.annotations
  - reports.serviceAccount.create
  - reports.serviceAccount.name
  - reports.tolerations
  - resources
  - revisionHistoryLimit
  - securityContext
  - serveFacts
  - serviceAccount.annotations
  - serviceAccount.automountServiceAccountToken
  - serviceAccount.create
  - serviceAccount.name
  - startupProbe.failureThreshold
  - startupProbe.initialDelaySeconds
  - startupProbe.periodSeconds
  - startupProbe.successThreshold
  - startupProbe.timeoutSeconds
  - state.hostPath
  - tier=basic
  - tier=full
  - tolerations
  - updateStrategy.rollingUpdate.maxSurge
  - updateStrategy.rollingUpdate.maxUnavailable
  - updateStrategy.type=OnDelete
  - updateStrategy.type=RollingUpdate
