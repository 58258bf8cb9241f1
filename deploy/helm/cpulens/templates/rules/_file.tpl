{{/*
The rule file as text, with the chart's values filled in. prometheusrule.yaml and files/alerts.yaml are made of it.
In this folder [[ ]] stands for the braces of Prometheus's templates, and the dot is what cpulens.rules.settings gives.
*/}}
{{- define "cpulens.rules" -}}
{{- $settings := include "cpulens.rules.settings" . | fromYaml -}}
# During a rollout two agents can report one node, and a container can hold several runtimes, so each side of a join
# is aggregated first. `cluster` keeps the clusters of a shared Prometheus apart, and may be absent.
groups:
  # One group, so that each rule sees what the rules above it have just recorded.
  - name: cpulens.workloads
    rules:
      {{- range list "containers" "workloads" "harmAlerts" "replicas" }}
      {{- include "cpulens.rules.part" (list . $settings) }}
      {{- end }}
  - name: cpulens.nodes
    rules:
      {{- include "cpulens.rules.part" (list "nodes" $settings) }}
  # Where two agents report one node, the healthier one counts.
  - name: cpulens.agents
    rules:
      {{- include "cpulens.rules.part" (list "agents" $settings) }}
{{- end }}

{{/* Takes (list name settings). */}}
{{- define "cpulens.rules.part" -}}
{{- include (print "cpulens.rules." (first .)) (last .) | replace "[[" "{{" | replace "]]" "}}" | nindent 6 }}
{{ end }}

{{/*
prometheus.rules' thresholds, durations and for; the durations again as seconds; and whether there are reports.
An upgrade with --reuse-values does not see values.yaml, so what is unset comes from a copy of its defaults.
*/}}
{{- define "cpulens.rules.settings" -}}
{{- $settings := .Files.Get "files/rule-defaults.yaml" | fromYaml }}
{{- range $section, $defaults := $settings }}
  {{- range $name, $value := get $.Values.prometheus.rules $section | default dict }}
    {{- $_ := set $defaults $name $value }}
  {{- end }}
{{- end }}
{{- $seconds := dict }}
{{- $units := dict "d" 86400 "h" 3600 "m" 60 "s" 1 }}
{{- range $name, $duration := $settings.durations }}
  {{- $sum := 0 }}
  {{- range regexFindAll "[0-9]+." $duration -1 }}
    {{- $sum = add $sum (mul (regexFind "[0-9]+" . | atoi) (get $units (regexFind ".$" .))) }}
  {{- end }}
  {{- $_ := set $seconds $name (toString $sum) }}
{{- end }}
{{- $_ := set $settings "reports" (include "cpulens.reports.enabled" .) }}
{{- set $settings "seconds" $seconds | toYaml }}
{{- end }}

{{- define "cpulens.rules.percent" }}{{ mulf . 100 }}%{{ end }}
