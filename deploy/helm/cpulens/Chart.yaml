apiVersion: v2
name: cpulens
description: Reports how many CPUs each container's runtime believes it has, and why
type: application
# deploy/render-manifest copies these two from VERSION.
version: 0.9.0
appVersion: 0.9.0
kubeVersion: ">=1.20.0-0"
keywords: [cpu, cgroup, jvm, prometheus, exporter]
