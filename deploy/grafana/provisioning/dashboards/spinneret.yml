apiVersion: 1
providers:
  - name: spinneret
    type: file
    options:
      path: /etc/grafana/dashboards
