{{- define "spinneret.pod" -}}
{{- $root := first . -}}
{{- $values := $root.Values -}}
{{- $group := last . -}}
{{- $isMaster := eq $group.role "master" -}}
{{- $secret := $values.secrets.existing | default (include "spinneret.name" $root) -}}
{{- $repository := required "image.repository must say where you have pushed the images" $values.image.repository -}}
automountServiceAccountToken: false
enableServiceLinks: false
terminationGracePeriodSeconds: {{ add $group.drainSeconds 20 }}
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {{ $group.chrome | ternary $values.chromeSeccompProfile (dict "type" "RuntimeDefault") | toJson }}
{{- with $values.serviceAccountName }}
serviceAccountName: {{ quote . }}
{{- end }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" "affinity" }}
{{- with get $group $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "spinneret.selector" . | nindent 8 }}
  {{- if ne $values.zoneSpread "none" }}
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: {{ eq $values.zoneSpread "required" | ternary "DoNotSchedule" "ScheduleAnyway" }}
    labelSelector:
      matchLabels: {{- include "spinneret.selector" . | nindent 8 }}
    # The pods that an update is about to stop do not count.
    matchLabelKeys: [pod-template-hash]
  {{- end }}
containers:
  - name: {{ $group.role }}
    image: {{ printf "%s:%s%s" $repository $group.tag (ternary "-chrome" "" $group.chrome) | quote }}
    imagePullPolicy: {{ $values.image.pullPolicy }}
    args: [{{ $group.role }}, --config, /etc/spinneret/config.json, --id, $(POD_NAME), --podip, $(POD_IP)]
    env:
      - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
      - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
      - { name: SPINNERET_MYSQL_URL, valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: mysqlUrl } } }
      - { name: SPINNERET_SECRET_KEY, valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: secretKey } } }
      - { name: SPINNERET_METRICS_TOKEN, valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: metricsToken } } }
      {{- if $isMaster }}
      - { name: SPINNERET_KEY, valueFrom: { secretKeyRef: { name: {{ quote $secret }}, key: adminKey } } }
      {{- end }}
      {{- range $values.env }}
      - {{ toJson . }}
      {{- end }}
    {{- with $values.envFrom }}
    envFrom: {{ toJson . }}
    {{- end }}
    ports:
      - { name: http, containerPort: {{ ternary 8081 8080 $isMaster }} }
      - { name: grpc, containerPort: {{ ternary 9091 9090 $isMaster }} }
    startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60 }
    # A restart does not bring etcd or MySQL back, so only readiness asks after them.
    livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
    readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 4, failureThreshold: 3 }
    resources: {{ toJson $group.resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: { drop: [ALL] }
    volumeMounts:
      - { name: config, mountPath: /etc/spinneret, readOnly: true }
      - { name: tmp, mountPath: /tmp }
      {{- if $values.blobs.existingClaim }}
      - { name: blobs, mountPath: /blobs }
      {{- end }}
      {{- range $values.volumeMounts }}
      - {{ toJson . }}
      {{- end }}
volumes:
  - { name: config, configMap: { name: {{ quote $group.name }} } }
  - { name: tmp, emptyDir: {} }
  {{- with $values.blobs.existingClaim }}
  - { name: blobs, persistentVolumeClaim: { claimName: {{ quote . }} } }
  {{- end }}
  {{- range $values.volumes }}
  - {{ toJson . }}
  {{- end }}
{{- end }}
