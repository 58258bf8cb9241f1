apiVersion: v1
kind: Namespace
metadata: {name: restricted, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: Namespace
metadata: {name: baseline, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: restricted}
spec:
  terminationGracePeriodSeconds: 1
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: app
      image: localhost/jvm-21:e2e
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      resources: {requests: {cpu: 100m}, limits: {cpu: "3"}}
    # The image does not know this user, so its gid is 0. Its count is far above its limit.
    - name: proxy
      image: localhost/go:e2e
      env: [{name: GOMAXPROCS, value: "5"}]
      securityContext: {runAsUser: 2000, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}
---
# Root, with the default capabilities.
apiVersion: v1
kind: Pod
metadata: {name: batch, namespace: baseline}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: localhost/go:e2e
      securityContext: {runAsUser: 0}
      resources: {requests: {cpu: 100m}, limits: {cpu: "4"}}
---
# Only its image names its user.
apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: default}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: app
      image: localhost/go:e2e
      resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}
---
# Stands in for a login on the node.
apiVersion: v1
kind: Pod
metadata: {name: login, namespace: default}
spec:
  terminationGracePeriodSeconds: 1
  hostPID: true
  volumes: [{name: bin, hostPath: {path: /usr/local/bin}}]
  containers:
    - name: app
      image: localhost/go:e2e
      command: [sleep, 1d]
      securityContext: {privileged: true, runAsUser: 0}
      volumeMounts: [{name: bin, mountPath: /node-bin}]
