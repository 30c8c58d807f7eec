# The server's public address, such as https://reflex.example.com. Runners and KEDA use it too.
url: ""

# Built from deploy/Dockerfile.
image:
  repository: ""
  # The chart's appVersion unless set. It may end in @sha256:….
  tag: ""
  pullSecrets: []

runner:
  enabled: true
  # Holds REFLEX_RUNNER_TOKEN, and keys such as ANTHROPIC_API_KEY. Each entry becomes a variable.
  secret: reflex-runner
  env: {}
  # Unless autoscaling is on.
  replicas: 2
  # Sessions at once, in each pod.
  jobs: 2
  # How long a pod that is told to stop may go on with its jobs.
  drainSeconds: 300
  # Files in /etc/reflex: sandbox.toml, models.toml and sources.toml.
  settings:
    sandbox.toml: |
      [limits]
      memory = "4 GiB"
      disk = "10 GiB"
  # A runner starts a gVisor for each task, which the engine's default profiles forbid.
  seccompProfile: { type: Unconfined }
  appArmorProfile: { type: Unconfined }
  # Not gVisor's: it cannot start another inside itself.
  runtimeClassName: ""
  resources:
    requests: { cpu: 1, memory: 4Gi, ephemeral-storage: 10Gi }
    limits: { memory: 12Gi, ephemeral-storage: 60Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # For an SSH key or a company's authorities.
  volumes: []
  volumeMounts: []

# Needs KEDA.
autoscaling:
  enabled: false
  # Holds `token`, a token with the scope `monitor`.
  secret: reflex-monitor
  minReplicas: 1
  maxReplicas: 20

server:
  enabled: false
  # Holds REFLEX_SECRET_KEY and, with a gateway, REFLEX_GATEWAY_SECRET.
  secret: reflex-server
  env: {}
  storage: 20Gi
  storageClassName: ""
  runtimeClassName: ""
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}

gateway:
  enabled: false
  # Previews are served under it, such as previews.example.net.
  domain: ""
  # Holds REFLEX_GATEWAY_SECRET, the same as the server's. The gateway is given no other entry.
  secret: reflex-server
  runtimeClassName: ""
  resources:
    requests: { cpu: 100m, memory: 64Mi }
    limits: { memory: 1Gi }
  nodeSelector: {}
  tolerations: []
  affinity: {}

# For the server and the gateway. Turn it off to route to their Services yourself.
ingress:
  enabled: true
  className: ""
  annotations: {}
  serverTlsSecret: reflex-tls
  # A wildcard certificate for gateway.domain.
  gatewayTlsSecret: reflex-previews-tls

networkPolicy:
  enabled: true
  # Where the ingress controller runs. Only it may reach the server and the gateway.
  ingressNamespace: ""
  # Pods may reach DNS, and these ports of public addresses.
  publicPorts: [22, 80, 443]
  # More egress rules, for a forge, model or mirror on a private address.
  egress: []
