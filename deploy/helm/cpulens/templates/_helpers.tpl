{{- define "cpulens.fullname" -}}
{{- $name := .Values.nameOverride | default .Chart.Name -}}
{{- $derived := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- .Values.fullnameOverride | default $derived | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "cpulens.namespace" -}}
{{- .Values.namespaceOverride | default .Release.Namespace -}}
{{- end }}

{{- define "cpulens.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "cpulens.fullname" .) "default") -}}
{{- end }}

{{/* The name label ignores nameOverride, because kubectl-cpulens finds the agents by it. */}}
{{- define "cpulens.selectorLabels" -}}
app.kubernetes.io/name: cpulens
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list $ extraLabels). Merged, so that no key appears twice and the selector's labels always win. */}}
{{- define "cpulens.labels" -}}
{{- $ := index . 0 -}}
{{- $standard := dict
      "app.kubernetes.io/version" $.Chart.AppVersion
      "app.kubernetes.io/managed-by" $.Release.Service
      "helm.sh/chart" (printf "%s-%s" $.Chart.Name $.Chart.Version | replace "+" "_") -}}
{{- merge (include "cpulens.selectorLabels" $ | fromYaml) (index . 1) $.Values.commonLabels $standard | toYaml -}}
{{- end }}

{{/* Takes (list $ image). */}}
{{- define "cpulens.registry" -}}
{{- (index . 1).registry | default ((index . 0).Values.global | default dict).imageRegistry | default "" -}}
{{- end }}

{{/* Takes (list $ image defaultTag). */}}
{{- define "cpulens.image" -}}
{{- $image := index . 1 -}}
{{- with include "cpulens.registry" . }}{{ . }}/{{ end }}{{ $image.repository }}:{{ $image.tag | default (index . 2) }}
{{- with $image.digest }}@{{ . }}{{ end -}}
{{- end }}

{{/* The port named "metrics": the only one that is reachable from outside the pod. */}}
{{- define "cpulens.port" -}}
{{- .Values.kubeRBACProxy.enabled | ternary .Values.kubeRBACProxy.port 9977 | int -}}
{{- end }}

{{- define "cpulens.healthPort" -}}
{{- eq (include "cpulens.port" .) "9978" | ternary 9979 9978 -}}
{{- end }}

{{- define "cpulens.scheme" -}}
{{- .Values.kubeRBACProxy.enabled | ternary "https" "http" -}}
{{- end }}

{{/* Empty unless it is a URL. The schema allows a path, since an upgrade with --reuse-values can carry one. */}}
{{- define "cpulens.runbookUrl" -}}
{{- .Values.prometheus.rules.runbookUrl | default "" | regexFind "^(?i)https?://[^/].*" -}}
{{- end }}

{{/* Takes (list $ path timings). The port is a number, since a name resolves only within the probed container. */}}
{{- define "cpulens.probe" -}}
{{- $ := index . 0 -}}
{{- $get := dict "path" (index . 1) "port" (include "cpulens.healthPort" $ | int) "scheme" "HTTP" -}}
{{- merge (dict "httpGet" $get) (index . 2) | toYaml -}}
{{- end }}

{{/* A NetworkPolicy's rules for reaching the API server. */}}
{{- define "cpulens.egress" -}}
{{- toYaml .Values.networkPolicy.egress }}
{{- /* An upgrade with --reuse-values leaves it unset. */}}
{{- if ne (toString .Values.networkPolicy.dns) "false" }}
- ports:
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
{{- end }}
{{- end }}
