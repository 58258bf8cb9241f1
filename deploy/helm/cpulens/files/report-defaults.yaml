# Generated from deploy/helm/cpulens by deploy/render-manifest. Edit the chart, not this file.
activeDeadlineSeconds: 1800
affinity: {}
enabled: false
extraArgs: []
nodeSelector:
  kubernetes.io/os: linux
podAnnotations: {}
podLabels: {}
priorityClassName: ""
resources:
  limits:
    memory: 512Mi
  requests:
    cpu: 100m
    memory: 128Mi
schedule: '*/15 * * * *'
serviceAccount:
  annotations: {}
  create: true
  name: ""
tolerations: []
