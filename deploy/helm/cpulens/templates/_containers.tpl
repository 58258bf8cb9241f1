{{- define "cpulens.agentContainer" -}}
name: cpulens
image: {{ include "cpulens.image" (list . .Values.image .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
args:
  - --web.listen-address={{ if .Values.kubeRBACProxy.enabled }}127.0.0.1{{ end }}:9977
  - --web.health-address=:{{ include "cpulens.healthPort" . }}
  - --interval={{ .Values.interval }}
  - --max-series={{ .Values.maxSeries | int64 }}
  {{- range .Values.namespaces.include }}
  - {{ print "--namespace-include=" . | quote }}
  {{- end }}
  {{- range .Values.namespaces.exclude }}
  - {{ print "--namespace-exclude=" . | quote }}
  {{- end }}
  {{- if .Values.findingsOnly }}
  - --findings-only
  {{- end }}
  {{- /* An upgrade with --reuse-values leaves it unset. */}}
  {{- if eq (toString .Values.serveFacts) "false" }}
  - --no-facts
  {{- end }}
  {{- range .Values.extraArgs }}
  - {{ . | quote }}
  {{- end }}
{{- /* What `kubectl exec ... --inspect` must share with the agent goes in the environment, which it inherits. */}}
env:
  - name: NODE_NAME
    valueFrom:
      fieldRef:
        fieldPath: spec.nodeName
  {{- $env := dict "CPULENS_ROOT" "/host" "CPULENS_STATE_DIR" "/run/cpulens" }}
  {{- with .Values.cgroupRoot }}{{ $_ := set $env "CPULENS_CGROUP_ROOT" . }}{{ end }}
  {{- if not .Values.rbac.ownerLookups }}{{ $_ := set $env "CPULENS_NO_KUBE_OWNERS" "true" }}{{ end }}
  {{- /* An upgrade with --reuse-values leaves it unset. */}}
  {{- if eq (toString .Values.readMemory) "false" }}{{ $_ := set $env "CPULENS_NO_READ_MEMORY" "true" }}{{ end }}
  {{- range $name, $value := mergeOverwrite $env .Values.env }}
  - name: {{ $name | quote }}
    value: {{ $value | quote }}
  {{- end }}
{{- if not .Values.kubeRBACProxy.enabled }}
ports:
  - name: metrics
    containerPort: 9977
{{- end }}
startupProbe: {{- include "cpulens.probe" (list . "/readyz" .Values.startupProbe) | nindent 2 }}
livenessProbe: {{- include "cpulens.probe" (list . "/healthz" .Values.livenessProbe) | nindent 2 }}
readinessProbe: {{- include "cpulens.probe" (list . "/readyz" .Values.readinessProbe) | nindent 2 }}
resources: {{- toYaml .Values.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  {{- /* Added capabilities take effect only for uid 0, which also owns the state directory. */}}
  runAsUser: 0
  runAsGroup: 0
  runAsNonRoot: false
  privileged: false
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
    {{- if eq .Values.tier "full" }}
    add: [SYS_PTRACE, DAC_READ_SEARCH]
    {{- end }}
  {{- with .Values.containerSecurityContext }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
volumeMounts:
  {{- range $name, $path := include "cpulens.hostPaths" . | fromYaml }}
  - name: {{ $name }}
    mountPath: /host{{ $path }}
    readOnly: true
    {{- /* readOnly alone leaves submounts writable, and each cgroup v1 hierarchy is one. */}}
    {{- if semverCompare ">=1.31.0-0" $.Capabilities.KubeVersion.Version }}
    recursiveReadOnly: IfPossible
    {{- end }}
  {{- end }}
  - name: state
    mountPath: /run/cpulens
{{- end }}

{{/* Everything of the node's that the agent is given to read, by volume name. */}}
{{- define "cpulens.hostPaths" -}}
proc: /proc
cgroup: /sys/fs/cgroup
cpu: /sys/devices/system/cpu
log-links: /var/log/containers
{{- end }}

{{- define "cpulens.proxyContainer" -}}
{{- $proxy := .Values.kubeRBACProxy -}}
{{- if not (include "cpulens.registry" (list . $proxy.image)) }}
{{- fail "kubeRBACProxy.image.registry or global.imageRegistry is required: name where you pull kube-rbac-proxy from" }}
{{- end }}
{{- if not .Values.serviceAccount.automountServiceAccountToken }}
{{- fail "kubeRBACProxy needs serviceAccount.automountServiceAccountToken, to ask the API server who is calling" }}
{{- end -}}
name: kube-rbac-proxy
image: {{ include "cpulens.image" (list . $proxy.image "") | quote }}
imagePullPolicy: {{ $proxy.image.pullPolicy }}
args:
  - --secure-listen-address=:{{ $proxy.port | int }}
  - --upstream=http://127.0.0.1:9977/
  - --ignore-paths=/healthz,/readyz
  {{- if $proxy.tlsSecretName }}
  - --tls-cert-file=/tls/tls.crt
  - --tls-private-key-file=/tls/tls.key
  {{- end }}
  {{- range $proxy.extraArgs }}
  - {{ . | quote }}
  {{- end }}
ports:
  - name: metrics
    containerPort: {{ $proxy.port | int }}
resources: {{- toYaml $proxy.resources | nindent 2 }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  runAsUser: 65532
  runAsGroup: 65532
  runAsNonRoot: true
  privileged: false
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- if $proxy.tlsSecretName }}
volumeMounts:
  - name: proxy-tls
    mountPath: /tls
    readOnly: true
{{- end }}
{{- end }}
