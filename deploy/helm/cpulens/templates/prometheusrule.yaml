{{- $options := .Values.prometheus.rules }}
{{- if $options.enabled }}
{{- $disabled := $options.disabled }}
{{- if eq .Values.tier "basic" }}{{ $disabled = append $disabled "CpulensAgentDenied" }}{{ end }}
{{- $groups := (include "cpulens.rules" . | fromYaml).groups }}
{{- $known := list }}
{{- range $group := $groups }}
  {{- $kept := list }}
  {{- range $rule := $group.rules }}
    {{- if $rule.alert }}
      {{- $known = append $known $rule.alert }}
      {{- with include "cpulens.runbookUrl" $ }}
        {{- $_ := set $rule.annotations "runbook_url" (printf "%s#%s" . (lower $rule.alert)) }}
      {{- end }}
      {{- $_ := mergeOverwrite $rule.labels $options.additionalRuleLabels }}
    {{- end }}
    {{- if not (has $rule.alert $disabled) }}{{ $kept = append $kept $rule }}{{ end }}
  {{- end }}
  {{- $_ := set $group "rules" $kept }}
{{- end }}
{{- range $disabled }}
  {{- if not (has . $known) }}
    {{- fail (printf "prometheus.rules.disabled: there is no alert %s; the alerts are %s" . (join ", " $known)) }}
  {{- end }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "cpulens.fullname" . | quote }}
  namespace: {{ $options.namespace | default (include "cpulens.namespace" .) | quote }}
  labels: {{- include "cpulens.labels" (list . $options.additionalLabels) | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}
