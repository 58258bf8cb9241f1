{{- if and (include "cpulens.reports.enabled" .) .Values.rbac.create }}
{{- $name := include "cpulens.reports.name" . }}
{{- $namespace := include "cpulens.namespace" . | quote }}
{{- $labels := include "cpulens.reports.labels" (list . dict) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ print $name "-reader" | quote }}
  {{- /* The roles `edit` and `admin` take in what `view` has. */}}
  labels: {{- include "cpulens.reports.labels" (list . (dict "rbac.authorization.k8s.io/aggregate-to-view" "true")) | nindent 4 }}
rules:
  - apiGroups: [cpulens.io]
    resources: [cpureports]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name | quote }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [cpulens.io]
    resources: [cpureports]
    verbs: [list, create, update, delete]
  - apiGroups: [""]
    resources: [nodes, pods, replicationcontrollers]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name | quote }}
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name | quote }}
  {{- if eq $kind "Role" }}
  namespace: {{ $namespace }}
  {{- end }}
  labels: {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "cpulens.reports.serviceAccountName" $ | quote }}
    namespace: {{ $namespace }}
{{- end }}
{{- end }}
