# Written by `make generate`, from the table in src/kinds/table.rs.
# The resource of each kind that the chart can register without being told.
primary:
  DestinationRule.networking.istio.io: destinationrules
  Ingress.networking.k8s.io: ingresses
  NetworkPolicy.networking.k8s.io: networkpolicies
  NodePool.karpenter.sh: nodepools
others:
  Certificate.cert-manager.io: certificates
  ClusterIssuer.cert-manager.io: clusterissuers
  ConfigMap.core: configmaps
  CronJob.batch: cronjobs
  DaemonSet.apps: daemonsets
  Deployment.apps: deployments
  Gateway.gateway.networking.k8s.io: gateways
  Gateway.networking.istio.io: gateways
  HTTPRoute.gateway.networking.k8s.io: httproutes
  Issuer.cert-manager.io: issuers
  Job.batch: jobs
  Namespace.core: namespaces
  Pod.core: pods
  Secret.core: secrets
  Service.core: services
  ServiceAccount.core: serviceaccounts
  ServiceEntry.networking.istio.io: serviceentries
  StatefulSet.apps: statefulsets
  VirtualService.networking.istio.io: virtualservices
# The subresources through which the API server stores labels and annotations too.
subresources:
  Certificate.cert-manager.io: []
  ClusterIssuer.cert-manager.io: []
  ConfigMap.core: []
  CronJob.batch: [status]
  DaemonSet.apps: [status]
  Deployment.apps: [status]
  DestinationRule.networking.istio.io: []
  Gateway.gateway.networking.k8s.io: []
  Gateway.networking.istio.io: []
  HTTPRoute.gateway.networking.k8s.io: []
  Ingress.networking.k8s.io: [status]
  Issuer.cert-manager.io: []
  Job.batch: [status]
  Namespace.core: [status, finalize]
  NetworkPolicy.networking.k8s.io: []
  NodePool.karpenter.sh: []
  Pod.core: [status]
  Secret.core: []
  Service.core: [status]
  ServiceAccount.core: []
  ServiceEntry.networking.istio.io: []
  StatefulSet.apps: [status]
  VirtualService.networking.istio.io: []
