image:
  # A release's chart names that release's image. From a checkout, build the Containerfile and push it to your registry.
  repository: fleetgate
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The policy's text: --set-file policy=FILE. Default: the starter policy, with every rule in warn mode.
policy: null
# Or a ConfigMap in the release's namespace, with the policy under the key policy.yaml.
existingConfigMap: ""
# This cluster's name, in a policy that declares clusters.
cluster: ""

# The four primary kinds are always registered, and so are the common kinds that `policy` names.
# List any other here, and with existingConfigMap, every other:
#   - {kind: Cluster.eks.services.k8s.aws, resource: clusters}
kinds: []
# The chart registers the families in the policy's `covers`. With existingConfigMap, list them here too.
covers: []
# What fleetgate may read. The chart finds these in `policy`; set them with existingConfigMap.
# Under Argo CD, keep one on while you remove the rule that needs it.
facts:
  # For namespaceSelector, ${namespace.labels.KEY} and namespaceObject.
  namespaces: false
  # For certManager.issuerMustExist, with the API groups of any external issuers.
  issuers: false
  externalIssuerGroups: []
  # For hosts.unique.
  hosts: false
  # For `kubectl scale`, where a rule with limits selects pools by their labels or nodes.
  nodePools: false
  # For requireIsolation. It also registers the deletion of policies.
  isolation: false

webhook:
  # Fail refuses the registered kinds while fleetgate is down. Ignore admits them unjudged.
  failurePolicy: Fail
  timeoutSeconds: 5
  # The release's own namespace is always exempt.
  exemptNamespaces: [kube-system]
  # Members of this group bypass the webhooks. See docs/recovery.md.
  breakGlassGroup: fleetgate:break-glass

tls:
  # selfManaged, certManager or secret. See docs/certificates.md.
  mode: selfManaged
  selfManaged:
    certLifetime: 2160h
    caLifetime: 43800h
    caTrustDelay: 5m
  certManager:
    # Default: a CA of the chart's own. Another issuer must put ca.crt into the Secret.
    issuerRef: {}
  secret:
    # A kubernetes.io/tls Secret for SERVICE.NAMESPACE.svc, and its CA in PEM (--set-file).
    name: ""
    caBundle: ""
  clientAuth:
    # A ConfigMap whose ca.crt signs the API server's client certificate. Others cannot connect.
    configMap: ""
    commonNames: []

replicaCount: 2
# Use "::" in a cluster whose pods have IPv6 addresses.
listenHost: 0.0.0.0
service:
  port: 443
drainSeconds: 5
# More than the API server's --request-timeout plus 30.
reservationSeconds: 100
# error, warn, info (each denial and repair) or debug (every review).
logLevel: info
# See docs/limits.md. Raise the memory limit with these.
maxBody: 8MiB
maxConnections: 512
# See docs/performance.md for the figures behind these. There is no CPU limit: throttling delays every write.
resources:
  requests: {cpu: 100m, memory: 64Mi}
  limits: {memory: 512Mi}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}

audit:
  # Judges what is stored, in a pod of its own.
  enabled: false
  interval: 10m
  # Keeps OpenReports or wgpolicyk8s.io reports, where their CRDs are installed.
  reports: true
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 512Mi}

networkPolicy:
  enabled: false
  # NetworkPolicy peers. An empty list is anyone, because API servers' addresses differ between platforms.
  webhookFrom: []
  metricsFrom: []
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
