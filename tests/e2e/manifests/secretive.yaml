# Each place where people put a secret has one, some beside an option that cpulens reads.
apiVersion: v1
kind: Pod
metadata:
  name: vault
  namespace: shop
  annotations: {example.com/token: planted-in-annotation}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: localhost/jvm-21:e2e
      command: [java, -Dtoken=planted-in-command, -cp, /app, Probe]
      args: [--password=planted-in-args]
      env:
        - {name: DB_PASSWORD, value: planted-in-env}
        - {name: JAVA_TOOL_OPTIONS, value: -Dpassword=planted-in-options -XX:ActiveProcessorCount=6}
      resources: {requests: {cpu: 100m}, limits: {cpu: 1500m}}
