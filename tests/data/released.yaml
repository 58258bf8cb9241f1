# The names that were released up to 0.2.0, which scripts, dashboards and values files depend on. tests/released fails if one is
# gone. The product may have more: add a name here when it is released, and never take one out.

# $NODE is the unpacked recording node-b. In it, facts.json is its --record, rare.json a made-up recording, and app.yaml
# a manifest with a warning.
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
  # kubectl cpulens takes all of these.
  plugin:
    [-A, --all-namespaces, -n=a, --namespace=a, -l=a, --selector=a, -c=a, --container=a, -o=json, --output=json,
     --what-if=limit=1, --findings-only, --strict, --debug, --debug-node, --image=a, --save=a, --parallel=1, --timeout=1s,
     --agent-namespace=a, --context=a, --kubeconfig=a, --help, -h, --version]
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
  NODE_NAME: --node-name

exit_codes:
  0:
    - --predict=jvm@21 --limit=2
    - --inspect=ignite-guaranteed --root=$NODE/root --state-dir=$NODE/state
    - --list --root=$NODE/root --state-dir=$NODE/state --namespace-include=none
    - --record=- --root=$NODE/root --state-dir=$NODE/state
    - --check $NODE/app.yaml --what-if=version=jvm@21.0.9
    - --audit $NODE/rare.json $NODE/absent -n healthy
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
    containers: &container
      <<: {namespace, pod, container, id, name, started_by, workload, image, state, harm_cpus, unseen}
      template: &resources {request_cpus, limit_cpus}
      spec: *resources
      cgroup:
        <<: [&limits {shares, weight, quota_cpus, cpuset, cpuset_cpus, effective_cpus},
             {path, usage_seconds, periods, throttled_periods, throttled_seconds}]
      runtimes: &runtime
        {name, version, library_version, rule, cpus, cpus_basis, counts, why, sized, notes, cpus_at_start, start_basis,
         start_range, start_evidence, cpus_if_restarted, changes, resources, pid, processes, cpus_by_rule}
      pools: {name, kind, size}
      load: &load {window_seconds, since_start, usage_cpus, throttled_ratio, throttled_seconds, pressure_ratio}
      history: {<<: *limits, time, seen_live, runtime_cpus}
      findings: *finding
      problems: {reason, text}
  --inspect: *report
  --what-if:
    <<: *report
    containers:
      <<: *container
      # A changed container has neither, and one whose files cannot be read has no `what_if`.
      history:
      template:
      what_if: {findings_added, findings_removed, assumptions, before: {<<: *container, problems}}
  --predict: {schema, cpulens, runtime: *runtime, cgroup: *limits, assumptions, findings: *finding}
  --check:
    <<: {schema, cpulens, assumptions}
    # A manifest has none of the last four.
    containers: {<<: *container, file, line, assumptions, history, problems, pools, load}
    unknown: &remark {file, line, subject, reason}
    skipped: *remark
  --audit:
    <<: {schema, cpulens, time}
    workloads:
      <<: {namespace, workload, container, replicas, unknown_replicas, states, worst_pod, request_cpus, request_range,
           limit_cpus, limit_range, effective_cpus, effective_range, harm_cpus, throttled_cpus, idle_cpus}
      runtimes: {name, version, replicas, cpus, cpus_range, cpus_before, cpus_before_range}
      load: *load
      findings: {<<: *finding, replicas}
      what_if: {replicas_changed, findings_added, findings_removed, assumptions}
    nodes: {<<: *node, containers, with_warnings, time, cpulens}
    missing: {input, node, reason}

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
  - ray_single_task
  - rewritten_on_admission
  - shares_read_as_unset
  - sized_by_request
  - spec_not_enforced
  - undersized
  - whole_node

routes: [/, /metrics, /facts, /healthz, /readyz]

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
  - cpulens:replica:cpus
  - cpulens:node_requested:ratio
  - cpulens:container:warned
  - cpulens:container_harm:timestamp_seconds
  - cpulens:container_throttled_periods:ratio5m
  - cpulens:harmed_container:cpus
  - cpulens:job_harm_pause:seconds
  - cpulens:workload:harmed
  - cpulens:workload_harm:timestamp_seconds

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
  - prometheus.rules.thresholds.throttledShare
  - prometheus.rules.thresholds.unreadShare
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
