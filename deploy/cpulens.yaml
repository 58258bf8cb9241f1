# Generated from deploy/helm/cpulens by deploy/render-manifest. Edit the chart, not this file.
apiVersion: v1
kind: Namespace
metadata:
  name: cpulens
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "cpulens"
  namespace: "cpulens"
  labels:
    app.kubernetes.io/instance: cpulens
    app.kubernetes.io/name: cpulens
    app.kubernetes.io/version: 0.9.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "cpulens"
  labels:
    app.kubernetes.io/instance: cpulens
    app.kubernetes.io/name: cpulens
    app.kubernetes.io/version: 0.9.0
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, daemonsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [ray.io]
    resources: [rayclusters]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: "cpulens-viewer"
  labels:
    app.kubernetes.io/instance: cpulens
    app.kubernetes.io/name: cpulens
    app.kubernetes.io/version: 0.9.0
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [""]
    resources: [replicationcontrollers]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: "cpulens"
  labels:
    app.kubernetes.io/instance: cpulens
    app.kubernetes.io/name: cpulens
    app.kubernetes.io/version: 0.9.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: "cpulens"
subjects:
  - kind: ServiceAccount
    name: "cpulens"
    namespace: "cpulens"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: "cpulens-viewer"
  namespace: "cpulens"
  labels:
    app.kubernetes.io/instance: cpulens
    app.kubernetes.io/name: cpulens
    app.kubernetes.io/version: 0.9.0
rules:
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: "cpulens"
  namespace: "cpulens"
  labels:
    app.kubernetes.io/instance: cpulens
    app.kubernetes.io/name: cpulens
    app.kubernetes.io/version: 0.9.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cpulens
      app.kubernetes.io/instance: "cpulens"
  revisionHistoryLimit: 10
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: cpulens
        app.kubernetes.io/name: cpulens
        app.kubernetes.io/version: 0.9.0
      annotations:
        kubectl.kubernetes.io/default-container: cpulens
        prometheus.io/port: "9977"
        prometheus.io/scheme: http
        prometheus.io/scrape: "true"
    spec:
      hostPID: true
      serviceAccountName: "cpulens"
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - effect: NoSchedule
        operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: eks.amazonaws.com/compute-type
                operator: NotIn
                values:
                - fargate
              - key: type
                operator: NotIn
                values:
                - virtual-kubelet
      containers:
        - name: cpulens
          image: "cpulens:0.9.0"
          imagePullPolicy: IfNotPresent
          args:
            - --web.listen-address=:9977
            - --web.health-address=:9978
            - --interval=10s
            - --max-series=50000
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: "CPULENS_ROOT"
              value: "/host"
            - name: "CPULENS_STATE_DIR"
              value: "/run/cpulens"
          ports:
            - name: metrics
              containerPort: 9977
          startupProbe:
            failureThreshold: 60
            httpGet:
              path: /readyz
              port: 9978
              scheme: HTTP
            periodSeconds: 5
            timeoutSeconds: 10
          livenessProbe:
            failureThreshold: 5
            httpGet:
              path: /healthz
              port: 9978
              scheme: HTTP
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            failureThreshold: 3
            httpGet:
              path: /readyz
              port: 9978
              scheme: HTTP
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 10m
              memory: 40Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            runAsUser: 0
            runAsGroup: 0
            runAsNonRoot: false
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [SYS_PTRACE, DAC_READ_SEARCH]
          volumeMounts:
            - name: cgroup
              mountPath: /host/sys/fs/cgroup
              readOnly: true
            - name: cpu
              mountPath: /host/sys/devices/system/cpu
              readOnly: true
            - name: log-links
              mountPath: /host/var/log/containers
              readOnly: true
            - name: proc
              mountPath: /host/proc
              readOnly: true
            - name: state
              mountPath: /run/cpulens
      volumes:
        - name: cgroup
          hostPath:
            path: /sys/fs/cgroup
            type: Directory
        - name: cpu
          hostPath:
            path: /sys/devices/system/cpu
            type: Directory
        - name: log-links
          hostPath:
            path: /var/log/containers
            type: Directory
        - name: proc
          hostPath:
            path: /proc
            type: Directory
        - name: state
          hostPath:
            path: "/run/cpulens"
            type: DirectoryOrCreate
