# Generated from deploy/helm/cpulens by deploy/render-manifest. Edit the chart, not this file.
durations:
  agentGap: 5m
  droppedWindow: 10m
  jobMemory: 26h
  jobMinAge: 2m
  rateWindow: 5m
  resolveAfter: 10m
  scanAge: 5m
for:
  CpulensAbsent: 30m
  CpulensAgentBlind: 15m
  CpulensAgentDenied: 15m
  CpulensAgentDown: 15m
  CpulensAgentStale: 10m
  CpulensApiUnreachable: 30m
  CpulensLabelsOverwritten: 15m
  CpulensNodeLoadedBeyondPeers: 1h
  CpulensOversizedAndThrottled: 25m
  CpulensPoolSpins: 25m
  CpulensReplicasDisagree: 1h
  CpulensRewrittenOnAdmission: 25m
  CpulensSeriesDropped: 30m
  CpulensSharesReadAsUnset: 25m
  CpulensSizedBeforeResize: 25m
  CpulensSpecNotEnforced: 25m
  CpulensUndersizedAndBusy: 25m
thresholds:
  busyShare: 0.8
  countOverRequestFactor: 4
  deniedShare: 0.9
  nodeCount: 3
  nodeMedianFactor: 2
  nodeRequestedShare: 0.8
  overRequestFactor: 1
  periodsPerSecond: 1
  replicaFactor: 4
  scanIntervals: 3
  spinHarmCpus: 0.1
  stalledShare: 0.01
  throttledShare: 0.25
  unreadShare: 0.5
  usedCpus: 0.02
