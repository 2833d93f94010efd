{{/* A group's configuration. It is JSON, which Helm writes with every value quoted. */}}
{{- define "spinneret.config" -}}
{{- $values := (first .).Values -}}
{{- $group := last . -}}
{{- if not $values.etcd.endpoints }}{{ fail "etcd.endpoints must list the members of etcd" }}{{ end -}}

{{- /* The user's own secret_key wins, since a change of key needs a list. */ -}}
{{- $config := mergeOverwrite (dict "auth" (dict "secret_key" "${SPINNERET_SECRET_KEY}")) (deepCopy $values.config) -}}
{{- $own := dict
  "storage" (dict "sqlURL" "${SPINNERET_MYSQL_URL}")
  "metrics" (dict "token" "${SPINNERET_METRICS_TOKEN}")
  "MasterServer" (dict "RegistryAddress" $values.etcd.endpoints "HTTPListenAddress" ":8081" "GRPCListenAddress" ":9091")
  "GRPCServer" (dict "HTTPListenAddress" ":8080" "GRPCListenAddress" ":9090")
  "chrome" (dict "enabled" $group.chrome) -}}
{{- $config = mergeOverwrite $config $own -}}

{{- if $values.blobs.existingClaim -}}
  {{- if $config.blobs }}{{ fail "blobs.existingClaim and config.blobs both say where blobs go; keep one" }}{{ end -}}
  {{- $_ := set $config "blobs" (dict "dir" "/blobs") -}}
{{- end -}}

{{- $limit := $group.resources.limits.memory -}}
{{- $megabytes := mul (regexFind "^[0-9]+" $limit | atoi) (hasSuffix "Gi" $limit | ternary 1024 1) -}}
{{- if and $group.chrome (not $config.chrome.endpoint) -}}
  {{- $each := div (mul $megabytes 60) (mul 100 ($config.chrome.max_browsers | default 2)) -}}
  {{- $_ := set $config.chrome "retire_above_memory" ($config.chrome.retire_above_memory | default (printf "%dMB" $each)) -}}
{{- end -}}

{{- if eq $group.role "master" -}}
  {{- $_ := set $config.auth "admin_key" "${SPINNERET_KEY}" -}}
  {{- /* It serves on until the Service and the ingress have stopped sending it calls. */ -}}
  {{- $_ := set $config.MasterServer "shutdown_delay" "5s" -}}
  {{- $_ := set $config.MasterServer "drain_timeout" (printf "%ds" (int $group.drainSeconds)) -}}
{{- else -}}
  {{- $labels := dict "pool" $group.pool "track" $group.track -}}
  {{- range $key, $text := $group.labels }}{{ $_ := set $labels $key (replace "${" "$${" $text) }}{{ end -}}
  {{- /* The limit counts the worker alone, and not its browsers. */ -}}
  {{- $worker := dict
    "labels" $labels
    "capacity" $group.capacity
    "drain_timeout" (printf "%ds" (int $group.drainSeconds))
    "memory_limit" (printf "%dMB" (div (mul $megabytes (ternary 25 80 $group.chrome)) 100)) -}}
  {{- $config = mergeOverwrite (omit $config "Tasks") (dict "GRPCServer" $worker) -}}
{{- end -}}
{{- toPrettyJson $config -}}
{{- end }}
