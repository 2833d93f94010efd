# docs/metrics.md explains these, and deploy/prometheus/alerts.test.yml tests them.
# They expect jobs whose names begin with "spinneret".
groups:
  - name: spinneret
    rules:
      # Of 20 requests at least, so that one bad page in a slow crawl is no alarm.
      - alert: SpinneretHighFailureRate
        expr: |
          sum by (tenant, task) (increase(spinneret_requests_total{reason!~"ok|abandoned"}[5m]))
            / (sum by (tenant, task) (increase(spinneret_requests_total{reason!="abandoned"}[5m])) >= 20)
            > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests of {{ $labels.tenant }}/{{ $labels.task }} fail"
          description: "`spinneret status` counts the task's failures by reason."

      # max, because around a failover the samples of two leaders overlap.
      - alert: SpinneretBacklogNotShrinking
        expr: |
          (max by (tenant, task) (spinneret_backlog_requests) > 1000)
            >= max by (tenant, task) (spinneret_backlog_requests offset 10m)
          unless on (tenant, task) spinneret_paused_requests
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The backlog of {{ $labels.tenant }}/{{ $labels.task }} is {{ $value }} requests and not shrinking"
          description: "`spinneret status` says what the run waits for."

      # The second half is for service discovery, which drops a dead target. It holds for half an hour if the target had
      # failed for its whole last minute, which one that is scaled in has not, and nothing has taken its place.
      - alert: SpinneretNodeAway
        expr: |
          max by (job, instance) (up{job=~"spinneret.*"}) == 0
          or (
            last_over_time((
              max by (job, instance) (max_over_time(up{job=~"spinneret.*"}[1m]) and up{job=~"spinneret.*"})
            )[30m:15s]) == 0
            unless on (job, instance) up{job=~"spinneret.*"}
            unless on (job) (
              sum by (job) (up{job=~"spinneret.*"}) >= max_over_time(sum by (job) (up{job=~"spinneret.*"})[30m:1m])
            )
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.job }} has been away for 5 minutes"
          description: "Its work has moved to other nodes, if there are any. A node that refuses the scrape looks the same."

      - alert: SpinneretHighMemory
        expr: process_resident_memory_bytes / spinneret_memory_limit_bytes > 0.9
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} uses {{ $value | humanizePercentage }} of its memory limit"
          description: "A worker claims no more requests at its limit. Raise it, or lower max_requests."

      - alert: SpinneretSlowResponses
        expr: |
          sum by (tenant, task) (rate(spinneret_request_duration_seconds_sum[5m]))
            / sum by (tenant, task) (rate(spinneret_request_duration_seconds_count[5m]))
            > 30
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Requests of {{ $labels.tenant }}/{{ $labels.task }} take {{ $value | humanizeDuration }} on average"
          description: "A request that times out counts with its whole time."

      - alert: SpinneretNoLeader
        expr: absent(spinneret_leader == 1)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "No master leads"
          description: "Workers go on with their runs, but none starts, and sinks and schedules wait. Look at etcd and MySQL."

      - alert: SpinneretEtcdFull
        expr: max(spinneret_etcd_full) == 1
        labels:
          severity: critical
        annotations:
          summary: "etcd is full"
          description: "No run can start or move. Run etcdctl compact, defrag and alarm disarm; the nodes then recover by themselves."
