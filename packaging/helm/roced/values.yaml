image:
  # Build it from packaging/Containerfile, and push it to your registry.
  repository: roced
  tag: "" # the chart's appVersion
  pullPolicy: IfNotPresent
imagePullSecrets: []

# While this is false the agent writes to no NIC, has no capability, and runs under the runtime's own
# AppArmor and SELinux settings. When it is true, rules with `mode: enforce` take effect.
repair: false

# The content of roced.yaml, but for `listen`, `tls`, `state_dir` and `control_socket`. A change is reloaded with no restart.
config: {}
port: 14791

# The probe mesh, which is off without peers.
mesh:
  peers: "" # a hostlist of the nodes' names or addresses
  keySecret: "" # the name of a Secret, whose entry `key` has at least 16 bytes

# When empty, the nodes that Node Feature Discovery labels rdma.capable or rdma.available.
# For every node, give kubernetes.io/os: linux.
nodeSelector: {}
tolerations: [{operator: Exists}]
priorityClassName: ""
resources:
  requests: {cpu: 20m, memory: 32Mi}
  limits: {memory: 256Mi}

# kube-prometheus-stack takes the PodMonitors and PrometheusRules that carry its own release's name.
monitoringLabels: {release: kube-prometheus-stack}
podMonitor:
  enabled: false
  fabric: default # of the ports whose rule names none
  lean: false # scrape only what the alerts need
prometheusRule:
  enabled: false
dashboards:
  enabled: false
  labels: {grafana_dashboard: "1"}
# A ConfigMap to mount at /roced in node-problem-detector's pod.
nodeProblemDetector:
  enabled: false
