# A Go program that is built to ignore its quota, and runs for half a minute. The test lets it run.
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: jobs}
spec:
  schedule: "* * * * *"
  suspend: true
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: app
              image: localhost/go:e2e
              command: [/bin/busybox, sh, -c, "/app/server & sleep 30; kill $!"]
              env: [{name: GODEBUG, value: containermaxprocs=0}]
              resources: {requests: {cpu: 100m}, limits: {cpu: 500m}}
