{{- $name := include "spinneret.name" . }}
{{- $labels := merge (include "spinneret.labels" . | fromYaml) .Values.prometheusOperator.labels }}
{{- $alerts := .Values.alerts }}
{{- $routed := or $alerts.webhookUrl $alerts.webhookSecret }}
{{- if and $routed (not $alerts.enabled) }}
{{- fail "a webhook for alerts has no effect without alerts.enabled" }}
{{- end }}
{{- if and $alerts.webhookUrl $alerts.webhookSecret }}
{{- fail "alerts.webhookUrl and alerts.webhookSecret both say where alerts go; keep one" }}
{{- end }}
{{- if $alerts.enabled }}
{{- if not .Values.prometheusOperator.enabled }}
{{- fail "alerts.enabled needs prometheusOperator.enabled" }}
{{- end }}
{{- /* The operator gives an AlertmanagerConfig only the alerts of its namespace, and the rules' sums drop that label. */}}
{{- $rules := .Files.Get "alerts.yml" | fromYaml }}
{{- range $rules.groups }}
{{- range .rules }}
{{- $_ := merge .labels (dict "namespace" $.Release.Namespace "release" $.Release.Name) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}
{{- with $alerts.webhookUrl }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-alerts
  labels: {{- include "spinneret.labels" $ | nindent 4 }}
data:
  url: {{ b64enc . | quote }}
{{- end }}
{{- if $routed }}
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata:
  name: {{ $name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  route:
    receiver: webhook
    groupBy: [alertname, tenant, task]
    matchers:
      - { name: release, matchType: "=", value: {{ quote .Release.Name }} }
  receivers:
    - name: webhook
      webhookConfigs:
        - urlSecret: { name: {{ $alerts.webhookSecret | default (printf "%s-alerts" $name) | quote }}, key: url }
          sendResolved: true
{{- end }}
