# A team's namespace, with a Go program that is built to ignore its quota.
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: team, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: team}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: basket, namespace: team}
spec:
  selector: {matchLabels: {app: basket}}
  template:
    metadata: {labels: {app: basket}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: localhost/go:e2e
          env: [{name: GODEBUG, value: containermaxprocs=0}]
          resources: {requests: {cpu: 100m}, limits: {cpu: "1"}}
