# promtool test rules deploy/prometheus/alerts.test.yml
# Each test has series that must fire beside ones that must not. Samples are a minute apart unless it says otherwise.
rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: failure rate
    interval: 1m
    input_series:
      # 15%, over two workers of which neither is the whole truth.
      - { series: 'spinneret_requests_total{tenant="a",task="bad",reason="ok",instance="w1"}', values: 0+85x20 }
      - { series: 'spinneret_requests_total{tenant="a",task="bad",reason="timeout",instance="w1"}', values: 0+5x20 }
      - { series: 'spinneret_requests_total{tenant="a",task="bad",reason="http_503",instance="w2"}', values: 0+10x20 }
      # 9%; what was abandoned is no failure.
      - { series: 'spinneret_requests_total{tenant="a",task="fair",reason="ok"}', values: 0+91x20 }
      - { series: 'spinneret_requests_total{tenant="a",task="fair",reason="timeout"}', values: 0+9x20 }
      - { series: 'spinneret_requests_total{tenant="a",task="fair",reason="abandoned"}', values: 0+50x20 }
      # Too few to tell.
      - { series: 'spinneret_requests_total{tenant="a",task="slow",reason="timeout"}', values: 0+1x20 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SpinneretHighFailureRate }
      - eval_time: 10m
        alertname: SpinneretHighFailureRate
        exp_alerts:
          - exp_labels: { severity: warning, tenant: a, task: bad }
            exp_annotations:
              summary: 15% of the requests of a/bad fail
              description: "`spinneret status` counts the task's failures by reason."

  - name: backlog
    interval: 1m
    input_series:
      # The leader changes on the way, and for two minutes both report.
      - { series: 'spinneret_backlog_requests{tenant="a",task="stuck",instance="m1"}', values: 5000x13 stale }
      - { series: 'spinneret_backlog_requests{tenant="a",task="stuck",instance="m2"}', values: _x12 5000x10 }
      - { series: 'spinneret_backlog_requests{tenant="a",task="small",instance="m1"}', values: 900x20 }
      - { series: 'spinneret_backlog_requests{tenant="a",task="small",instance="m2"}', values: 900x20 }
      - { series: 'spinneret_backlog_requests{tenant="a",task="shrinking"}', values: 9000-10x20 }
      - { series: 'spinneret_backlog_requests{tenant="a",task="paused"}', values: 5000x20 }
      - { series: 'spinneret_paused_requests{tenant="a",task="paused"}', values: 5000x20 }
      - { series: 'spinneret_backlog_requests{tenant="b",task="growing"}', values: 1001+100x20 }
    alert_rule_test:
      - { eval_time: 14m, alertname: SpinneretBacklogNotShrinking }
      - eval_time: 16m
        alertname: SpinneretBacklogNotShrinking
        exp_alerts:
          - exp_labels: { severity: warning, tenant: a, task: stuck }
            exp_annotations:
              summary: The backlog of a/stuck is 5000 requests and not shrinking
              description: "`spinneret status` says what the run waits for."
          - exp_labels: { severity: warning, tenant: b, task: growing }
            exp_annotations:
              summary: The backlog of b/growing is 2601 requests and not shrinking
              description: "`spinneret status` says what the run waits for."

  - name: a listed node is away
    interval: 1m
    input_series:
      - { series: 'up{job="spinneret-worker",instance="w1"}', values: 1x4 0x10 }
      - { series: 'up{job="spinneret-worker",instance="restarted"}', values: 1x4 0x3 1x10 }
      - { series: 'up{job="mysql",instance="not-ours"}', values: 0x15 }
    alert_rule_test:
      - { eval_time: 9m, alertname: SpinneretNodeAway }
      - eval_time: 10m
        alertname: SpinneretNodeAway
        exp_alerts: &w1-away
          - exp_labels: { severity: critical, job: spinneret-worker, instance: w1 }
            exp_annotations:
              summary: w1 of spinneret-worker has been away for 5 minutes
              description: Its work has moved to other nodes, if there are any. A node that refuses the scrape looks the same.

  - name: a node dies at 5m and leaves discovery at 7m, and another takes its place at 15m
    interval: 15s
    input_series:
      - { series: 'up{job="spinneret-worker",instance="w1"}', values: 1x19 0x7 stale }
      - { series: 'up{job="spinneret-worker",instance="w2"}', values: 1x80 }
      - { series: 'up{job="spinneret-worker",instance="w3"}', values: _x60 1x20 }
    alert_rule_test:
      - { eval_time: 9m, alertname: SpinneretNodeAway }
      - { eval_time: 10m, alertname: SpinneretNodeAway, exp_alerts: *w1-away }
      - { eval_time: 14m, alertname: SpinneretNodeAway, exp_alerts: *w1-away }
      - { eval_time: 16m, alertname: SpinneretNodeAway }

  - name: the only node of a job dies and leaves discovery
    interval: 15s
    input_series:
      - { series: 'up{job="spinneret-worker",instance="w1"}', values: 1x19 0x7 stale }
    alert_rule_test:
      - { eval_time: 12m, alertname: SpinneretNodeAway, exp_alerts: *w1-away }
      - { eval_time: 40m, alertname: SpinneretNodeAway }

  - name: a scale-in, in which a pod may fail its last scrapes
    interval: 15s
    input_series:
      - { series: 'up{job="spinneret-worker",instance="w1"}', values: 1x19 stale }
      - { series: 'up{job="spinneret-worker",instance="w2"}', values: 1x19 0 0 stale }
      - { series: 'up{job="spinneret-worker",instance="w3"}', values: 1x80 }
    alert_rule_test:
      - { eval_time: 11m, alertname: SpinneretNodeAway }
      - { eval_time: 18m, alertname: SpinneretNodeAway }

  - name: memory
    interval: 1m
    input_series:
      - { series: 'process_resident_memory_bytes{instance="full"}', values: 950x10 }
      - { series: 'spinneret_memory_limit_bytes{instance="full"}', values: 1000x10 }
      - { series: 'process_resident_memory_bytes{instance="roomy"}', values: 950x10 }
      - { series: 'spinneret_memory_limit_bytes{instance="roomy"}', values: 1100x10 }
      - { series: 'process_resident_memory_bytes{instance="peak"}', values: 500 500 990 990 990 990 500x4 }
      - { series: 'spinneret_memory_limit_bytes{instance="peak"}', values: 1000x10 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SpinneretHighMemory }
      - eval_time: 5m
        alertname: SpinneretHighMemory
        exp_alerts:
          - exp_labels: { severity: warning, instance: full }
            exp_annotations:
              summary: full uses 95% of its memory limit
              description: A worker claims no more requests at its limit. Raise it, or lower max_requests.

  - name: response time
    interval: 1m
    input_series:
      - { series: 'spinneret_request_duration_seconds_sum{tenant="a",task="slow"}', values: 0+400x15 }
      - { series: 'spinneret_request_duration_seconds_count{tenant="a",task="slow"}', values: 0+10x15 }
      - { series: 'spinneret_request_duration_seconds_sum{tenant="a",task="fair"}', values: 0+290x15 }
      - { series: 'spinneret_request_duration_seconds_count{tenant="a",task="fair"}', values: 0+10x15 }
      - { series: 'spinneret_request_duration_seconds_sum{tenant="a",task="over"}', values: 900x15 }
      - { series: 'spinneret_request_duration_seconds_count{tenant="a",task="over"}', values: 10x15 }
    alert_rule_test:
      - { eval_time: 4m, alertname: SpinneretSlowResponses }
      - eval_time: 10m
        alertname: SpinneretSlowResponses
        exp_alerts:
          - exp_labels: { severity: warning, tenant: a, task: slow }
            exp_annotations:
              summary: Requests of a/slow take 40s on average
              description: A request that times out counts with its whole time.

  - name: a failover at 2m, no leader from 5m to 8m, and no master at all from 10m
    interval: 15s
    input_series:
      - { series: 'spinneret_leader{instance="m1"}', values: 1x7 0x31 stale }
      - { series: 'spinneret_leader{instance="m2"}', values: 0x9 1x9 0x11 1x7 stale }
    alert_rule_test:
      - { eval_time: 2m15s, alertname: SpinneretNoLeader }
      - { eval_time: 4m, alertname: SpinneretNoLeader }
      - eval_time: 7m
        alertname: SpinneretNoLeader
        exp_alerts: &no-leader
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No master leads
              description: Workers go on with their runs, but none starts, and sinks and schedules wait. Look at etcd and MySQL.
      - { eval_time: 9m, alertname: SpinneretNoLeader }
      - { eval_time: 12m, alertname: SpinneretNoLeader, exp_alerts: *no-leader }

  - name: etcd is full from 2m to 4m, and two nodes say so
    interval: 1m
    input_series:
      - { series: 'spinneret_etcd_full{instance="m1"}', values: 0 0 1 1 0 0 }
      - { series: 'spinneret_etcd_full{instance="w1"}', values: 0 0 1 1 0 0 }
    alert_rule_test:
      - { eval_time: 1m, alertname: SpinneretEtcdFull }
      - eval_time: 3m
        alertname: SpinneretEtcdFull
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: etcd is full
              description: No run can start or move. Run etcdctl compact, defrag and alarm disarm; the nodes then recover by themselves.
      - { eval_time: 5m, alertname: SpinneretEtcdFull }
