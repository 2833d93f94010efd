{{/* At most 35 characters, which leaves room for a pool's name. */}}
{{- define "spinneret.name" -}}
{{- $name := contains "spinneret" .Release.Name | ternary .Release.Name (printf "%s-spinneret" .Release.Name) | replace "." "-" -}}
{{- if not (regexMatch "^[a-z]" $name) }}{{ $name = printf "s%s" $name }}{{ end -}}
{{- if gt (len $name) 35 }}{{ printf "%s-%s" (trunc 28 $name) (sha256sum $name | trunc 6) }}{{ else }}{{ $name }}{{ end -}}
{{- end }}

{{- define "spinneret.labels" -}}
app.kubernetes.io/name: spinneret
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The pods of a group, its canaries among them. Like most templates here, it takes (list $ group). */}}
{{- define "spinneret.selector" -}}
{{- $group := last . -}}
{{ include "spinneret.labels" (first .) }}
app.kubernetes.io/component: {{ $group.role }}
{{- with $group.pool }}
spinneret/pool: {{ quote . }}
{{- end }}
{{- end }}

{{/* One entry for each Deployment, as a JSON list: the masters, each pool, and each pool's canaries. */}}
{{- define "spinneret.groups" -}}
{{- $prefix := include "spinneret.name" . -}}
{{- $tag := .Values.image.tag | default .Chart.AppVersion -}}
{{- $own := dict "role" "master" "name" (printf "%s-master" $prefix) "track" "stable" "tag" $tag -}}
{{- $groups := list (mergeOverwrite (deepCopy .Values.master) $own) -}}
{{- range $name, $given := .Values.workers -}}
  {{- $pool := mergeOverwrite (deepCopy $.Values.workerDefaults) (deepCopy $given) -}}
  {{- if $pool.enabled -}}
    {{- $scaled := and $pool.autoscaling.enabled (ne $.Values.autoscaler.kind "none") -}}
    {{- $own := dict "role" "worker" "pool" $name "name" (printf "%s-worker-%s" $prefix $name) "track" "stable" "tag" $tag "scaled" $scaled -}}
    {{- $groups = append $groups (mergeOverwrite (deepCopy $pool) $own) -}}
    {{- if $pool.canary.replicas -}}
      {{- $tag := required (printf "workers.%s.canary.tag must name the canaries' image" $name) $pool.canary.tag -}}
      {{- $own := dict "role" "worker" "pool" $name "name" (printf "%s-canary-%s" $prefix $name) "track" "canary" "tag" $tag "replicas" $pool.canary.replicas -}}
      {{- $groups = append $groups (mergeOverwrite (deepCopy $pool) $own) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $groups -}}
{{- end }}
