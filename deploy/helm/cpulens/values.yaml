# Where prometheus-node-exporter's chart has the same setting, it has the same name here.

global:
  # For each image that names no registry of its own.
  imageRegistry: ""

image:
  # Prefixed to the repository. With none here or in global, the node's container runtime decides where to look.
  registry: ""
  repository: cpulens
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:..., which pins the image whatever the tag points to.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
commonLabels: {}

# full: SYS_PTRACE and DAC_READ_SEARCH, needed to recognise runtimes and predict their counts.
# basic: no capabilities; cgroup series and findings from the API only.
tier: full
# Read Go's and the JVM's count, and who started each thread, from memory. With false the counts are only predicted.
readMemory: true
# Serve GET /facts, for audits and reports. It shows more than /metrics: images, pool names, cgroup paths and pids.
serveFacts: true

# The rescan period.
interval: 10s
# Look only below this cgroup, such as /kubelet.slice on kind.
cgroupRoot: ""
# Shell globs. They limit what is exported; `kubectl cpulens` still explains any pod.
namespaces:
  include: []
  exclude: []
# Export no series for a container that has no finding.
findingsOnly: false
# Cap on container series per scrape; 0 is no cap.
maxSeries: 50000
extraArgs: []
# NAME: value. Unlike extraArgs, these also reach `kubectl cpulens`.
env: {}

state:
  # Keeps start counts and the last day across rollouts. With "", an emptyDir keeps them across container restarts only.
  hostPath: /run/cpulens

serviceAccount:
  create: true
  name: ""
  annotations: {}
  # With false the agent runs without the API: no spec, template or workload.
  automountServiceAccountToken: true
rbac:
  create: true
  # Reads the owners of this node's pods, to compare a pod with its template.
  ownerLookups: true
  # Read-only roles for the users of `kubectl cpulens -A`. They allow no exec.
  viewer:
    create: true
    # Who gets them, such as {kind: Group, name: sre}. With none they are bound to nobody.
    subjects: []

# A CronJob that writes a CpuReport for each workload with a finding, in its namespace. Whoever has the role `view`
# there can read it. It needs serveFacts, and cannot go with kubeRBACProxy.
reports:
  enabled: false
  schedule: "*/15 * * * *"
  # A run that takes longer is ended, and loses nothing.
  activeDeadlineSeconds: 1800
  # Further flags for `cpulens --cluster --publish`, such as --qps=50.
  extraArgs: []
  serviceAccount:
    create: true
    name: ""
    annotations: {}
  resources:
    requests:
      cpu: 100m
      memory: 128Mi
    limits:
      memory: 512Mi
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector:
    kubernetes.io/os: linux
  tolerations: []
  affinity: {}

# The requests cover 250 pods that come and go. The limit also covers the largest binary and list of pods that are read.
# There is no CPU limit, since a throttled agent would miss starts.
resources:
  requests:
    cpu: 10m
    memory: 40Mi
  limits:
    memory: 256Mi

updateStrategy:
  type: RollingUpdate
  rollingUpdate:
    maxUnavailable: 10%
revisionHistoryLimit: 10
priorityClassName: ""
daemonsetAnnotations: {}
podAnnotations: {}
podLabels: {}

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - effect: NoSchedule
    operator: Exists
# Fargate and virtual nodes have no host to read.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - key: eks.amazonaws.com/compute-type
              operator: NotIn
              values: [fargate]
            - key: type
              operator: NotIn
              values: [virtual-kubelet]

securityContext:
  seccompProfile:
    type: RuntimeDefault
# For the agent's container, such as seLinuxOptions or appArmorProfile. The tier sets the user and the capabilities.
containerSecurityContext: {}

startupProbe:
  periodSeconds: 5
  timeoutSeconds: 10
  failureThreshold: 60
livenessProbe:
  periodSeconds: 30
  timeoutSeconds: 10
  failureThreshold: 5
readinessProbe:
  periodSeconds: 10
  timeoutSeconds: 10
  failureThreshold: 3

networkPolicy:
  enabled: false
  # NetworkPolicy peers that may scrape. With none, any source may reach the metrics port.
  from: []
  # The agent calls nothing but the API server, whose address differs by cluster. Add `to` to pin it.
  egress:
    - ports:
        - port: 443
          protocol: TCP
        - port: 6443
          protocol: TCP
  # Also allows DNS, for clusters in which that address is a name.
  dns: true

# Serves the metrics over TLS, only to callers that may `get` the non-resource URL /metrics.
# /facts needs the same right on the URL /facts.
kubeRBACProxy:
  enabled: false
  image:
    # The registry that you pull it from. Required with the proxy, unless global.imageRegistry is set.
    registry: ""
    repository: brancz/kube-rbac-proxy
    tag: v0.19.1
    digest: ""
    pullPolicy: IfNotPresent
  port: 8443
  # A kubernetes.io/tls Secret. With none, the proxy signs its own certificate.
  tlsSecretName: ""
  extraArgs: []
  resources:
    requests:
      cpu: 5m
      memory: 20Mi
    limits:
      memory: 64Mi

prometheus:
  # prometheus.io/* pod annotations, for a Prometheus without the operator. Left out when the PodMonitor is on.
  scrapeAnnotations: true
  podMonitor:
    enabled: false
    namespace: ""
    additionalLabels: {}
    interval: ""
    scrapeTimeout: ""
    relabelings: []
    metricRelabelings: []
    # Both are required with kubeRBACProxy, and passed to the endpoint as they are.
    authorization: {}
    tlsConfig: {}
  rules:
    enabled: false
    namespace: ""
    additionalLabels: {}
    # The http or https URL at which your team reads docs/alerts.md. Each alert's anchor is appended.
    # With none, the alerts have no runbook_url.
    runbookUrl: ""
    # Names of alerts to leave out.
    disabled: []
    additionalRuleLabels: {}
    # A share is from 0 to 1. docs/alerts.md says which alert uses which.
    thresholds:
      # A container that uses fewer CPUs than this raises no alert.
      usedCpus: 0.02
      # Throttled is in over this share of its periods, in a container that runs in over this many periods a second,
      # unless it is stalled for less than this share of the time.
      throttledShare: 0.25
      periodsPerSecond: 1
      stalledShare: 0.01
      # A container with a pool that spins has a harm of at least this many CPUs.
      spinHarmCpus: 0.1
      # Busy is using at least this share of the CPUs that the runtime counts.
      busyShare: 0.8
      # Over its request is using more than this many times the request.
      overRequestFactor: 1
      # A JVM that reads its shares as unset counts at least this many times its request.
      countOverRequestFactor: 4
      # One replica counts at least this many times the CPUs of another.
      replicaFactor: 4
      # A node is requested to over this share, and over this many times the median, of at least this many nodes.
      nodeRequestedShare: 0.8
      nodeMedianFactor: 2
      nodeCount: 3
      # A scan is stale after durations.scanAge plus this many intervals.
      scanIntervals: 3
      # An agent fails to read, or is denied, over this share of its node's containers.
      unreadShare: 0.5
      deniedShare: 0.9
    durations:
      # The window of usage and throttling: four scrapes or more. The recorded series keep "5m" in their names.
      rateWindow: 5m
      # How long an alert on a finding outlasts the harm. Keep it well below `for`, or a short burst alerts.
      resolveAfter: 10m
      # The longest time between two runs of a job that is still seen as a schedule.
      jobMemory: 26h
      # From this age a job's pod is judged by its usage since its start.
      jobMinAge: 2m
      # How long a replica or a node still counts in a comparison after its agent has gone.
      agentGap: 5m
      # Allows for the scrape interval and for a node's clock being off.
      scanAge: 5m
      # The window in which dropped series are noticed.
      droppedWindow: 10m
    # How long each alert's condition must hold before it fires.
    for:
      CpulensOversizedAndThrottled: 25m
      CpulensUndersizedAndBusy: 25m
      CpulensSharesReadAsUnset: 25m
      CpulensSizedBeforeResize: 25m
      CpulensSpecNotEnforced: 25m
      CpulensRewrittenOnAdmission: 25m
      CpulensPoolSpins: 25m
      CpulensReplicasDisagree: 1h
      CpulensNodeLoadedBeyondPeers: 1h
      CpulensAgentDown: 15m
      CpulensAbsent: 30m
      CpulensAgentStale: 10m
      CpulensAgentBlind: 15m
      CpulensAgentDenied: 15m
      CpulensApiUnreachable: 30m
      CpulensSeriesDropped: 30m
      CpulensLabelsOverwritten: 15m

grafana:
  dashboard:
    enabled: false
    namespace: ""
    # What Grafana's dashboard sidecar selects ConfigMaps by.
    labels:
      grafana_dashboard: "1"
    annotations: {}
