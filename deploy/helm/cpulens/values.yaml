# Where prometheus-node-exporter's chart has the same setting, it has the same name here.

image:
  # Prefixed to the repository. With none, the node's container runtime decides where to look.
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
# Read Go's and the JVM's count from a few bytes of their memory. With false they are only predicted.
readMemory: true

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
  # Keeps start counts across rollouts. With "", an emptyDir keeps them across container restarts only.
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

# The memory limit also covers page cache and the kernel memory behind the descriptors that the agent keeps open.
# There is no CPU limit, since a throttled agent would miss starts.
resources:
  requests:
    cpu: 10m
    memory: 32Mi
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
kubeRBACProxy:
  enabled: false
  image:
    # Required with the proxy: the registry that you pull it from.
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
    # Where your team reads docs/alerts.md. Each alert's anchor is appended.
    runbookUrl: docs/alerts.md
    # Names of alerts to leave out.
    disabled: []
    additionalRuleLabels: {}

grafana:
  dashboard:
    enabled: false
    namespace: ""
    # What Grafana's dashboard sidecar selects ConfigMaps by.
    labels:
      grafana_dashboard: "1"
    annotations: {}
