# For compose.yaml. The alerts and the dashboard go by the names of these two jobs.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: spinneret-master
    static_configs:
      - targets: ["master-1:8081", "master-2:8081"]

  - job_name: spinneret-worker
    # The service's name has an address for each of its containers.
    dns_sd_configs:
      - { names: [worker], type: A, port: 8080, refresh_interval: 15s }
