{{- /* It is a template, so that an upgrade keeps it current, and no report outlives the job that would remove it. */}}
{{- if include "cpulens.reports.enabled" . -}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cpureports.cpulens.io
  labels: {{- include "cpulens.reports.labels" (list . dict) | nindent 4 }}
spec:
  group: cpulens.io
  scope: Namespaced
  names:
    kind: CpuReport
    listKind: CpuReportList
    plural: cpureports
    singular: cpureport
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Workload, type: string, jsonPath: .report.workload}
        {{- range list "Container" "Pods" "Runtime" "Count" "Limit" "Used" "Throt" "Stall" "State" "Harm" "Findings" }}
        - {name: {{ . }}, type: string, jsonPath: .report.columns.{{ lower . }}}
        {{- end }}
        - {name: Seen, type: date, jsonPath: .report.first_seen}
        - {name: Updated, type: date, jsonPath: .report.updated, priority: 1}
      schema:
        openAPIV3Schema:
          description: What cpulens has found in one workload over the last day.
          type: object
          required: [report]
          properties:
            report:
              type: object
              required: [workload]
              properties:
                workload:
                  description: Its kind and name, such as Deployment/search.
                  type: string
                severity:
                  description: That of its worst finding.
                  type: string
                  enum: [warning, info]
                reason:
                  description: Each finding with its reason and its fix, for people.
                  type: string
                patch:
                  description: A strategic merge patch that fixes its warnings. Absent if no patch can.
                  type: string
                first_seen:
                  description: When the oldest of its findings was first published.
                  type: string
                  format: date-time
                updated:
                  description: When it was last written. A changed load alone is written at most once an hour.
                  type: string
                  format: date-time
                harm_cpus:
                  description: The CPUs that its containers with a finding lose to stalls, idleness and spinning.
                  type: number
                columns:
                  description: The cells of the audit's table. A semicolon parts the containers.
                  type: object
                  additionalProperties:
                    type: string
                containers:
                  description: Its containers that have a finding, as the audit's JSON has them under "workloads".
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
{{- end }}
