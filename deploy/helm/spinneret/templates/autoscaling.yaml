{{- range $group := include "spinneret.groups" . | fromJsonArray }}
{{- if $group.scaled }}
{{- $it := list $ $group }}
{{- $limits := $group.autoscaling }}
{{- if gt $limits.minReplicas $limits.maxReplicas }}
{{- fail (printf "workers.%s.autoscaling: minReplicas is above maxReplicas" $group.pool) }}
{{- end }}
{{- if ge $limits.scaleInBelow $limits.scaleOutAbove }}
{{- fail (printf "workers.%s.autoscaling: scaleInBelow must be less than scaleOutAbove" $group.pool) }}
{{- end }}
{{- if not (or $.Values.prometheusOperator.enabled $.Values.autoscaler.seriesLabels) }}
{{- fail "autoscaling needs the pods scraped: set prometheusOperator.enabled, or autoscaler.seriesLabels if you scrape them yourself" }}
{{- end }}
{{- if eq $.Values.autoscaler.kind "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $group.name }}
  labels: {{- include "spinneret.selector" $it | nindent 4 }}
spec:
  scaleTargetRef: { name: {{ $group.name }} }
  minReplicaCount: {{ int $limits.minReplicas }}
  maxReplicaCount: {{ int $limits.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      name: {{ $group.name }}
      behavior: {{- include "spinneret.behavior" . | nindent 8 }}
  triggers:
    - type: cpu
      metricType: Utilization
      metadata: { value: {{ int $limits.cpuPercent | quote }} }
    - type: prometheus
      metricType: Value
      metadata:
        serverAddress: {{ required "keda needs autoscaler.prometheusUrl" $.Values.autoscaler.prometheusUrl | quote }}
        threshold: "1"
        query: |- {{- include "spinneret.pressure" $it | nindent 10 }}
    {{- with $limits.memoryPercent }}
    - type: memory
      metricType: Utilization
      metadata: { value: {{ int . | quote }} }
    {{- end }}
{{- else }}
{{- if not $.Values.prometheusOperator.enabled }}
{{- fail "hpa reads a recording rule, which needs prometheusOperator.enabled; keda does without" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $group.name }}
  labels: {{- merge (include "spinneret.selector" $it | fromYaml) $.Values.prometheusOperator.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: {{ $group.name }}
      interval: 30s
      rules:
        - record: spinneret:scaling_pressure
          labels: { namespace: {{ quote $.Release.Namespace }}, deployment: {{ $group.name }} }
          expr: |- {{- include "spinneret.pressure" $it | nindent 12 }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $group.name }}
  labels: {{- include "spinneret.selector" $it | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $group.name }} }
  minReplicas: {{ int $limits.minReplicas }}
  maxReplicas: {{ int $limits.maxReplicas }}
  behavior: {{- include "spinneret.behavior" . | nindent 4 }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: Utilization, averageUtilization: {{ int $limits.cpuPercent }} } }
    - type: External
      external:
        metric: { name: spinneret_scaling_pressure, selector: { matchLabels: { deployment: {{ $group.name }} } } }
        target: { type: Value, value: "1" }
    {{- with $limits.memoryPercent }}
    - type: Resource
      resource: { name: memory, target: { type: Utilization, averageUtilization: {{ int . }} } }
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
