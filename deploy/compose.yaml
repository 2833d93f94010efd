# A whole cluster on one machine. docs/deploy.md shows how to make the .env beside this file that holds its passwords.
name: spinneret

x-node: &node
  build: { context: .., target: chrome }
  restart: unless-stopped
  depends_on:
    etcd: { condition: service_healthy }
    mysql: { condition: service_healthy }
  environment: &environment
    MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in deploy/.env}
    SPINNERET_KEY: ${SPINNERET_KEY:?set it in deploy/.env}
    SPINNERET_SECRET_KEY: ${SPINNERET_SECRET_KEY:?set it in deploy/.env}
    SPINNERET_METRICS_TOKEN: ${SPINNERET_METRICS_TOKEN:?set it in deploy/.env}
  volumes:
    - ./config.toml:/etc/spinneret/config.toml:ro
    - blobs:/blobs
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  # Docker's own profile forbids the namespaces that Chromium's sandbox is made of.
  security_opt: ["no-new-privileges:true", "seccomp=./chrome-seccomp.json"]
  mem_limit: 4g
  stop_grace_period: 30s
  logging: &logging { driver: local }

x-health: &health { interval: 10s, timeout: 5s, retries: 3, start_period: 2m }

x-master: &master
  <<: *node
  healthcheck:
    <<: *health
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8081/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]

services:
  master-1:
    <<: *master
    command: [master, --config, /etc/spinneret/config.toml, --id, master-1]
    ports: ["127.0.0.1:8081:8081", "127.0.0.1:9091:9091"]

  master-2:
    <<: *master
    command: [master, --config, /etc/spinneret/config.toml, --id, master-2]
    ports: ["127.0.0.1:8082:8081", "127.0.0.1:9092:9091"]

  worker:
    <<: *node
    command: [worker, --config, /etc/spinneret/config.toml]
    environment:
      <<: *environment
      # A worker takes no calls, so it does not get the administrator's key.
      SPINNERET_KEY: unused
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck:
      <<: *health
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]

  etcd:
    build: { context: ., dockerfile: etcd.Dockerfile }
    restart: unless-stopped
    command:
      - --data-dir=/data
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      # etcd keeps every revision until it is compacted. The leader does that too, but only while there is one.
      - --auto-compaction-retention=10m
      - --logger=zap
    volumes: ["etcd:/data"]
    read_only: true
    cap_drop: [ALL]
    logging: *logging
    healthcheck:
      <<: *health
      test: [CMD, etcdctl, endpoint, health]

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    # A node takes up to 17 connections. Without replicas, a binary log would only fill the disk.
    command: [--max-connections=1000, --skip-log-bin]
    environment:
      MYSQL_DATABASE: crawler
      MYSQL_USER: spinneret
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?set it in deploy/.env}
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?set it in deploy/.env}
    volumes: ["mysql:/var/lib/mysql"]
    ports: ["127.0.0.1:${MYSQL_PORT:-3306}:3306"]
    stop_grace_period: 1m
    logging: *logging
    healthcheck:
      <<: *health
      # By TCP, since the server that first makes the data folder answers on the socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]

  prometheus:
    image: prom/prometheus:v2.53.5
    restart: unless-stopped
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/spinneret/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    secrets: [metrics_token]
    ports: ["127.0.0.1:9090:9090"]
    logging: *logging
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    restart: unless-stopped
    command: [--config.file=/etc/alertmanager/spinneret.yml, --storage.path=/alertmanager, --cluster.listen-address=]
    configs: [{ source: alertmanager, target: /etc/alertmanager/spinneret.yml }]
    volumes: ["alertmanager:/alertmanager"]
    ports: ["127.0.0.1:9093:9093"]
    logging: *logging
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/spinneret.json:/etc/grafana/dashboards/spinneret.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    logging: *logging
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

secrets:
  metrics_token: { environment: SPINNERET_METRICS_TOKEN }

configs:
  # Alertmanager reads no variables, so Compose writes its file. Without a URL, alerts only show on its page.
  alertmanager:
    content: |
      route:
        receiver: webhook
        group_by: [alertname, tenant, task]
      receivers:
        - name: webhook
          ${ALERT_WEBHOOK_URL:+webhook_configs: [url: "$ALERT_WEBHOOK_URL"]}

volumes:
  alertmanager:
  blobs:
  etcd:
  mysql:
  prometheus:
  grafana:
