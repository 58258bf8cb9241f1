# A stripped Go program that sets its own count, which only its memory shows.
apiVersion: v1
kind: Pod
metadata: {name: tuned, namespace: shop}
spec:
  containers:
    - name: app
      image: localhost/go:e2e
      command: [/app/server, "1"]
      resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}
