apiVersion: v2
name: cpulens
description: Reports how many CPUs each container's runtime believes it has, and why
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.20.0-0"
keywords: [cpu, cgroup, jvm, prometheus, exporter]
