{{- range $group := include "spinneret.groups" . | fromJsonArray }}
{{- $it := list $ $group }}
{{- $config := include "spinneret.config" $it }}
{{- $checksums := dict "checksum/config" (sha256sum $config) "checksum/secrets" (toJson $.Values.secrets | sha256sum) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $group.name }}
  labels: {{- include "spinneret.selector" $it | nindent 4 }}
data: {{- dict "config.json" $config | toYaml | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $group.name }}
  labels: {{- include "spinneret.selector" $it | nindent 4 }}
spec:
  {{- if not $group.scaled }}
  replicas: {{ int $group.replicas }}
  {{- end }}
  # An old pod stops only when a new one has been in the cluster for a while.
  minReadySeconds: 10
  strategy: { type: RollingUpdate, rollingUpdate: { maxUnavailable: 0, maxSurge: 25% } }
  selector:
    matchLabels: {{- include "spinneret.selector" $it | nindent 6 }}
      spinneret/track: {{ $group.track }}
  template:
    metadata:
      labels: {{- include "spinneret.selector" $it | nindent 8 }}
        spinneret/track: {{ $group.track }}
      annotations: {{- merge $checksums $.Values.podAnnotations | toYaml | nindent 8 }}
    spec: {{- include "spinneret.pod" $it | nindent 6 }}
{{- if eq $group.track "stable" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $group.name }}
  labels: {{- include "spinneret.selector" $it | nindent 4 }}
spec:
  maxUnavailable: {{ toJson $group.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "spinneret.selector" $it | nindent 6 }}
{{- end }}
{{- end }}
