apiVersion: v1
kind: Pod
metadata: {name: api, namespace: shop}
spec:
  containers:
    - name: app
      image: localhost/go:e2e
      resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}
