# docs/deploy.md explains these. An install needs image.repository, etcd.endpoints and the secrets.

image:
  # Where you have pushed the images. Pods with Chrome run the tag with "-chrome" added.
  repository: ""
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

etcd:
  # Such as ["etcd-0.etcd:2379", "etcd-1.etcd:2379"]. Its password and certificates go in config.etcd.
  endpoints: []

secrets:
  # The name of a Secret with the four keys below, in place of their values.
  existing: ""
  mysqlUrl: ""
  adminKey: ""
  # At least 32 characters. Saved secrets cannot be read without it.
  secretKey: ""
  # What Prometheus sends to read /metrics.
  metricsToken: ""

# Any keys of docs/configuration.md, but for those that the chart sets. ${NAME} is a variable from env or envFrom.
config: {}

blobs:
  # A ReadWriteMany claim for screenshots, files and archives. For S3, use config.blobs.
  existingClaim: ""

# For every pod, as Kubernetes writes them.
env: []
envFrom: []
volumes: []
volumeMounts: []
podAnnotations: {}
serviceAccountName: ""

# Whether the masters, and each pool, are spread evenly over zones: preferred, required or none.
# Choose none if your nodes have no label topology.kubernetes.io/zone.
zoneSpread: preferred

# For pods with Chrome, whose sandbox cannot start under RuntimeDefault. With deploy/chrome-seccomp.json on the nodes,
# use { type: Localhost, localhostProfile: chrome-seccomp.json }.
chromeSeccompProfile:
  type: Unconfined

master:
  replicas: 2
  # Masters need Chrome only to preview tasks that use it.
  chrome: false
  # How long calls under way may take when a pod stops. The pod gets 20 s more.
  drainSeconds: 10
  resources:
    requests: { cpu: 250m, memory: 512Mi }
    limits: { memory: 2Gi }
  maxUnavailable: 1
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Pools of workers, by name. Each takes the keys of workerDefaults. Add your own, or remove one with `enabled: false`.
workers:
  http: {}
  chrome:
    chrome: true
    replicas: 1
    resources:
      requests: { cpu: "2", memory: 3Gi }
      limits: { memory: 4Gi }

workerDefaults:
  enabled: true
  # Not used under autoscaling.
  replicas: 2
  chrome: false
  # For a task's `requires`. The chart adds pool and track.
  labels: {}
  capacity: 1
  # How long requests under way may take when a pod stops. The pod gets 20 s more.
  drainSeconds: 10
  resources:
    requests: { cpu: "1", memory: 1Gi }
    # In Mi or Gi. The memory limits of the worker and its browsers follow from it.
    limits: { memory: 2Gi }
  # How many pods a node's drain may take at once.
  maxUnavailable: 1
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # Further workers, on another tag.
  canary: { replicas: 0, tag: "" }
  autoscaling:
    enabled: true
    minReplicas: 1
    maxReplicas: 10
    cpuPercent: 65
    # Of the pods' memory request. With 0, memory does not count.
    memoryPercent: 0
    # Claimable requests for each worker.
    scaleOutAbove: 10000
    scaleInBelow: 1000
    timeoutPercent: 5

autoscaler:
  # none, keda or hpa
  kind: none
  # For keda: the Prometheus that scrapes the pods.
  prometheusUrl: ""
  # The labels that tell this release's series from others. By default, those that the PodMonitor gives.
  seriesLabels: {}

# A PodMonitor, and for hpa a PrometheusRule.
prometheusOperator:
  enabled: false
  # Those by which your Prometheus selects them.
  labels: {}

# These need prometheusOperator.enabled.
alerts:
  # A PrometheusRule with the alerts of docs/metrics.md.
  enabled: false
  # An AlertmanagerConfig sends them to this URL, or to the one under the key `url` of the Secret of this name.
  webhookUrl: ""
  webhookSecret: ""

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}
