{{- $name := include "spinneret.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "spinneret.labels" . | nindent 4 }}
spec:
  selector: {{- include "spinneret.selector" (list . (dict "role" "master")) | nindent 4 }}
  ports:
    - { name: http, port: 8081, targetPort: http }
    - { name: grpc, port: 9091, targetPort: grpc, appProtocol: kubernetes.io/h2c }
{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.host must name the console's host" .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $name }}
  labels: {{- include "spinneret.labels" $ | nindent 4 }}
  # /api/watch and exports are streams.
  annotations: {{- mergeOverwrite (dict "nginx.ingress.kubernetes.io/proxy-buffering" "off") .annotations | toYaml | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls:
    - { hosts: [{{ quote $host }}], secretName: {{ quote . }} }
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        # No path takes in /metrics or the probes. Some controllers refuse a dot in an Exact path.
        paths:
          {{- range $path, $type := dict "/" "Exact" "/api" "Prefix" "/assets" "Prefix" "/crawler" "Prefix" "/openapi.json" "ImplementationSpecific" }}
          - path: {{ $path }}
            pathType: {{ $type }}
            backend: { service: { name: {{ $name }}, port: { name: http } } }
          {{- end }}
{{- end }}
{{- end }}
