# For compose.yaml. The alerts and the dashboard go by the names of these two jobs.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: spinneret-master
    authorization: { credentials_file: /run/secrets/metrics_token }
    static_configs:
      - targets: ["master-1:8081", "master-2:8081"]

  - job_name: spinneret-worker
    authorization: { credentials_file: /run/secrets/metrics_token }
    # The service's name has an address for each of its containers.
    dns_sd_configs:
      - { names: [worker], type: A, port: 8080, refresh_interval: 15s }
