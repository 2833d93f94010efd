{{- if .Values.prometheusOperator.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "spinneret.name" . }}
  labels: {{- merge (include "spinneret.labels" . | fromYaml) .Values.prometheusOperator.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "spinneret.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: 15s
      authorization:
        credentials: { name: {{ .Values.secrets.existing | default (include "spinneret.name" .) | quote }}, key: metricsToken }
      relabelings:
        # The alerts and the dashboard go by the names of the jobs.
        - { sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component], targetLabel: job, replacement: spinneret-$1 }
        - { sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance], targetLabel: release }
        - { sourceLabels: [__meta_kubernetes_pod_label_spinneret_pool], targetLabel: pool }
        - { sourceLabels: [__meta_kubernetes_pod_label_spinneret_track], targetLabel: track }
{{- end }}
