# Owners for three of the recorded node's pods, as their users would write them.
apiVersion: apps/v1
kind: Deployment
metadata: {name: search, namespace: staging}
spec:
  selector: {matchLabels: {app: search}}
  template:
    metadata: {labels: {app: search}}
    spec:
      nodeName: node-a
      containers:
        - name: search
          image: search
          resources: {requests: {cpu: "2"}}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: raycluster, namespace: ray}
spec:
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers:
          - name: ray-head
            image: ray
            # A custom resource is stored as written, so these reach the agent as JSON numbers.
            resources: {requests: {cpu: 2}, limits: {cpu: 2}}
  workerGroupSpecs:
    - groupName: large
      template:
        spec:
          containers:
            - name: ray-worker
              image: ray
              resources: {requests: {cpu: 4}, limits: {cpu: 4}}
    - groupName: workergroup
      template:
        spec:
          containers:
            - name: ray-worker
              image: ray
              resources: {requests: {cpu: 250m}, limits: {cpu: 1}}
