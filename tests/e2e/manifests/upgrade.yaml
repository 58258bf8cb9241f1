apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
# A Go program's start count is not in its memory, so only the agent's state can tell it after a resize.
apiVersion: apps/v1
kind: Deployment
metadata: {name: veteran, namespace: shop}
spec:
  selector: {matchLabels: {app: veteran}}
  template:
    metadata: {labels: {app: veteran}}
    spec:
      containers:
        - name: app
          image: localhost/go:e2e
          resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}
