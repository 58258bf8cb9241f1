# Already running when the agent is installed, so its start can only be assumed.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Pod
metadata: {name: frontend, namespace: shop}
spec:
  containers:
    - name: app
      image: localhost/node:e2e
      resources: {requests: {cpu: 100m}, limits: {cpu: 2500m}}
