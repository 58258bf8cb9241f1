{{/* Empty unless it is. An upgrade with --reuse-values leaves reports unset. */}}
{{- define "cpulens.reports.enabled" -}}
{{- if (.Values.reports | default dict).enabled }}true{{ end -}}
{{- end }}

{{/* An upgrade with --reuse-values does not see values.yaml, so what is unset comes from a copy of its defaults. */}}
{{- define "cpulens.reports.settings" -}}
{{- $settings := .Files.Get "files/report-defaults.yaml" | fromYaml }}
{{- range $name, $value := .Values.reports }}
  {{- $_ := set $settings $name $value }}
{{- end }}
{{- toYaml $settings }}
{{- end }}

{{/* A CronJob's name has at most 52 characters. */}}
{{- define "cpulens.reports.name" -}}
{{- include "cpulens.fullname" . | trunc 44 | trimSuffix "-" }}-reports
{{- end }}

{{- define "cpulens.reports.serviceAccountName" -}}
{{- $account := (include "cpulens.reports.settings" . | fromYaml).serviceAccount }}
{{- if and (eq (toString $account.create) "false") (not $account.name) }}
{{- fail "reports.serviceAccount.name is required when reports.serviceAccount.create is false" }}
{{- end }}
{{- $name := $account.name | default (include "cpulens.reports.name" .) }}
{{- if eq $name (include "cpulens.serviceAccountName" .) }}
{{- fail "reports.serviceAccount.name must differ from the agents' service account, which may write nothing" }}
{{- end }}
{{- $name }}
{{- end }}

{{/* The name label is not the agents', so that nothing takes the job's pods for those. */}}
{{- define "cpulens.reports.selectorLabels" -}}
app.kubernetes.io/name: cpulens-reports
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list $ extraLabels). */}}
{{- define "cpulens.reports.labels" -}}
{{- merge (include "cpulens.reports.selectorLabels" (first .) | fromYaml) (include "cpulens.labels" . | fromYaml) | toYaml }}
{{- end }}
