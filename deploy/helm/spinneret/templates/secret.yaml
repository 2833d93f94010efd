{{- $given := omit .Values.secrets "existing" }}
{{- if not .Values.secrets.existing }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "spinneret.name" . }}
  labels: {{- include "spinneret.labels" . | nindent 4 }}
data:
  {{- range $key := list "mysqlUrl" "adminKey" "secretKey" "metricsToken" }}
  {{ $key }}: {{ get $given $key | required (printf "set secrets.%s, or name a Secret in secrets.existing" $key) | b64enc | quote }}
  {{- end }}
{{- else if values $given | compact }}
{{- fail "beside secrets.existing the other secrets have no effect; keep one or the other" }}
{{- end }}
