{{- if include "cpulens.reports.enabled" . }}
{{- if or (eq (toString .Values.serveFacts) "false") (has "--no-facts" .Values.extraArgs) }}
{{- fail "reports.enabled needs serveFacts: the job reads the agents' /facts, and never gets the right to exec" }}
{{- end }}
{{- if .Values.kubeRBACProxy.enabled }}
{{- fail "reports.enabled cannot go with kubeRBACProxy.enabled: the job reads /facts through the API server's pod proxy, which passes on no token, and it never gets the right to exec" }}
{{- end }}
{{- $reports := include "cpulens.reports.settings" . | fromYaml }}
{{- $namespace := include "cpulens.namespace" . -}}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "cpulens.reports.name" . | quote }}
  namespace: {{ $namespace | quote }}
  labels: {{- include "cpulens.reports.labels" (list . dict) | nindent 4 }}
spec:
  schedule: {{ $reports.schedule | quote }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      {{- /* The next run is the retry. */}}
      backoffLimit: 0
      activeDeadlineSeconds: {{ $reports.activeDeadlineSeconds | int }}
      template:
        metadata:
          labels: {{- include "cpulens.reports.labels" (list . $reports.podLabels) | nindent 12 }}
          {{- with $reports.podAnnotations }}
          annotations: {{- toYaml . | nindent 12 }}
          {{- end }}
        spec:
          restartPolicy: Never
          serviceAccountName: {{ include "cpulens.reports.serviceAccountName" . | quote }}
          automountServiceAccountToken: true
          enableServiceLinks: false
          {{- with .Values.imagePullSecrets }}
          imagePullSecrets: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
          {{- with get $reports $key }}
          {{- dict $key . | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
          securityContext:
            runAsUser: 65532
            runAsGroup: 65532
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: publish
              image: {{ include "cpulens.image" (list . .Values.image .Chart.AppVersion) | quote }}
              imagePullPolicy: {{ .Values.image.pullPolicy }}
              args:
                - --cluster
                - --publish
                - --since=24h
                - {{ print "--agent-namespace=" $namespace | quote }}
                {{- range $reports.extraArgs }}
                - {{ . | quote }}
                {{- end }}
              resources: {{- toYaml $reports.resources | nindent 16 }}
              terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                privileged: false
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
{{- end }}
