{{- /* An upgrade with --reuse-values leaves rbac.viewer unset. */}}
{{- $viewer := .Values.rbac.viewer | default dict }}
{{- if and .Values.rbac.create (ne (toString $viewer.create) "false") }}
{{- $name := print (include "cpulens.fullname" .) "-viewer" | quote }}
{{- $namespace := include "cpulens.namespace" . | quote }}
{{- $labels := include "cpulens.labels" (list . dict) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- $labels | nindent 4 }}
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
  {{- if include "cpulens.reports.enabled" . }}
  - apiGroups: [cpulens.io]
    resources: [cpureports]
    verbs: [get, list, watch]
  {{- end }}
---
{{- /* A Role, since the proxy reaches every port of every pod in its scope. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ $namespace }}
  labels: {{- $labels | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
{{- if $viewer.subjects }}
{{- range $kind := list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- if eq $kind "Role" }}
  namespace: {{ $namespace }}
  {{- end }}
  labels: {{- $labels | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects: {{- toYaml $viewer.subjects | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
