{{- if and .Values.rbac.create .Values.serviceAccount.automountServiceAccountToken -}}
{{- if not (or .Values.serviceAccount.create .Values.serviceAccount.name) }}
{{- fail "serviceAccount.name is required when serviceAccount.create is false, or every pod of the namespace could list the cluster's pods" }}
{{- end -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "cpulens.fullname" . | quote }}
  labels: {{- include "cpulens.labels" (list . dict) | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  {{- if .Values.rbac.ownerLookups }}
  - apiGroups: [apps]
    resources: [replicasets, statefulsets, daemonsets]
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get]
  - apiGroups: [ray.io]
    resources: [rayclusters]
    verbs: [get]
  {{- end }}
  {{- if .Values.kubeRBACProxy.enabled }}
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "cpulens.fullname" . | quote }}
  labels: {{- include "cpulens.labels" (list . dict) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "cpulens.fullname" . | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "cpulens.serviceAccountName" . | quote }}
    namespace: {{ include "cpulens.namespace" . | quote }}
{{- end }}
