# A JVM that reads shares, with the request that cgroup v1 cannot tell from none.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ignite, namespace: shop}
spec:
  selector: {matchLabels: {app: ignite}}
  template:
    metadata: {labels: {app: ignite}}
    spec:
      containers:
        - name: app
          image: localhost/jvm-17:e2e
          resources: {requests: {cpu: 1000m}}
---
# The same JVM below a shell that stays as pid 1.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: shop}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      containers:
        - name: app
          image: localhost/jvm-17:e2e
          command: [sh, -c, java -cp /app Probe; exit]
          resources: {requests: {cpu: 2000m}}
---
apiVersion: v1
kind: Pod
metadata: {name: orders, namespace: shop}
spec:
  containers:
    - name: app
      image: localhost/jvm-21:e2e
      resources: {requests: {cpu: 100m}, limits: {cpu: 1500m}}
