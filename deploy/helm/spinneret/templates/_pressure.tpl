{{/*
The factor by which a pool should grow: 1.5, 1 or 0.5. An autoscaler multiplies its pods by a metric over its target,
so with a target of 1 this leaves the pool alone between the two thresholds, which no target for the backlog itself can.
The query always has an answer, and with no leader that is 1.
*/}}
{{- define "spinneret.pressure" -}}
{{- $root := first . -}}
{{- $group := last . -}}
{{- $limits := $group.autoscaling -}}
{{- $matchers := list (printf "fetcher=%q" (ternary "chrome" "http" $group.chrome)) -}}
{{- range $label, $text := $root.Values.autoscaler.seriesLabels | default (dict "namespace" $root.Release.Namespace "release" $root.Release.Name) -}}
  {{- $matchers = append $matchers (printf "%s=%q" $label $text) -}}
{{- end -}}
{{- $ours := join "," $matchers -}}
{{- /* max, since two masters may both report for a moment when the leader changes. */ -}}
{{- $backlog := printf "(max(spinneret_claimable_requests{%s}) / clamp_min(max(spinneret_workers{%s}), 1))" $ours $ours -}}
{{- /* Nine of ten samples: a change of leader may cost one, and a series that has just begun proves nothing. */ -}}
{{- $known := printf "count_over_time(%s[5m:30s]) >= 9" $backlog -}}
{{- $all := printf "sum(increase(spinneret_requests_total{%s}[5m]))" $ours -}}
{{- $late := printf "sum(increase(spinneret_requests_total{%s,reason=\"timeout\"}[5m]))" $ours -}}
{{- /* Workers that keep up have no backlog either, so one goes only if the others would be at most two thirds full. */ -}}
{{- $config := $root.Values.config -}}
{{- $tabs := mul (dig "chrome" "max_browsers" 2 $config) (dig "chrome" "tabs_per_browser" 8 $config) -}}
{{- $places := ternary $tabs (dig "GRPCServer" "max_requests" 1024 $config | int) $group.chrome -}}
{{- $underWay := printf "sum(rate(spinneret_request_duration_seconds_sum{%s}[5m]))" $ours -}}
{{- $busy := printf "%s > 2 / 3 * %d * clamp_min(max(spinneret_workers{%s}) - 1, 1)" $underWay $places $ours -}}
(vector(1.5) and min_over_time({{ $backlog }}[5m:30s]) > {{ int $limits.scaleOutAbove }} and {{ $known }})
or (vector(1.5) and 100 * {{ $late }} / ({{ $all }} >= 100) > {{ $limits.timeoutPercent }})
or (vector(0.5) and max_over_time({{ $backlog }}[5m:30s]) < {{ int $limits.scaleInBelow }} and {{ $known }} unless {{ $busy }})
or vector(1)
{{- end }}

{{- define "spinneret.behavior" -}}
scaleUp:
  stabilizationWindowSeconds: 60
  policies:
    - { type: Percent, value: 50, periodSeconds: 120 }
scaleDown:
  stabilizationWindowSeconds: 600
  policies:
    - { type: Pods, value: 1, periodSeconds: 300 }
{{- end }}
