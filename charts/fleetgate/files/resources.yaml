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
  GRPCRoute.gateway.networking.k8s.io: grpcroutes
  Gateway.gateway.networking.k8s.io: gateways
  Gateway.networking.istio.io: gateways
  HTTPRoute.gateway.networking.k8s.io: httproutes
  IngressRoute.traefik.io: ingressroutes
  IngressRouteTCP.traefik.io: ingressroutetcps
  Issuer.cert-manager.io: issuers
  Job.batch: jobs
  ListenerSet.gateway.networking.k8s.io: listenersets
  Namespace.core: namespaces
  Pod.core: pods
  Route.route.openshift.io: routes
  Secret.core: secrets
  Service.core: services
  ServiceAccount.core: serviceaccounts
  ServiceEntry.networking.istio.io: serviceentries
  StatefulSet.apps: statefulsets
  TCPRoute.gateway.networking.k8s.io: tcproutes
  TLSRoute.gateway.networking.k8s.io: tlsroutes
  UDPRoute.gateway.networking.k8s.io: udproutes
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
  GRPCRoute.gateway.networking.k8s.io: [status]
  Gateway.gateway.networking.k8s.io: []
  Gateway.networking.istio.io: []
  HTTPRoute.gateway.networking.k8s.io: []
  Ingress.networking.k8s.io: [status]
  IngressRoute.traefik.io: [status]
  IngressRouteTCP.traefik.io: [status]
  Issuer.cert-manager.io: []
  Job.batch: [status]
  ListenerSet.gateway.networking.k8s.io: [status]
  Namespace.core: [status, finalize]
  NetworkPolicy.networking.k8s.io: []
  NodePool.karpenter.sh: []
  Pod.core: [status]
  Route.route.openshift.io: [status]
  Secret.core: []
  Service.core: [status]
  ServiceAccount.core: []
  ServiceEntry.networking.istio.io: []
  StatefulSet.apps: [status]
  TCPRoute.gateway.networking.k8s.io: [status]
  TLSRoute.gateway.networking.k8s.io: [status]
  UDPRoute.gateway.networking.k8s.io: [status]
  VirtualService.networking.istio.io: []
# The family in `covers` that switches each kind on.
families:
  Certificate.cert-manager.io: certificates
  GRPCRoute.gateway.networking.k8s.io: gatewayAPI
  Gateway.gateway.networking.k8s.io: gatewayAPI
  Gateway.networking.istio.io: istio
  HTTPRoute.gateway.networking.k8s.io: gatewayAPI
  IngressRoute.traefik.io: traefik
  IngressRouteTCP.traefik.io: traefik
  ListenerSet.gateway.networking.k8s.io: gatewayAPI
  Route.route.openshift.io: openshift
  Service.core: services
  TCPRoute.gateway.networking.k8s.io: gatewayAPI
  TLSRoute.gateway.networking.k8s.io: gatewayAPI
  UDPRoute.gateway.networking.k8s.io: gatewayAPI
  VirtualService.networking.istio.io: istio
# The kinds among those that hold hosts, which hosts.unique watches.
holders:
  GRPCRoute.gateway.networking.k8s.io: grpcroutes
  HTTPRoute.gateway.networking.k8s.io: httproutes
  IngressRoute.traefik.io: ingressroutes
  IngressRouteTCP.traefik.io: ingressroutetcps
  ListenerSet.gateway.networking.k8s.io: listenersets
  Route.route.openshift.io: routes
  TLSRoute.gateway.networking.k8s.io: tlsroutes
  VirtualService.networking.istio.io: virtualservices
# The annotations with which a Service of any type may expose something.
serviceAnnotations:
  - external-dns.alpha.kubernetes.io/hostname
  - external-dns.kubernetes.io/hostname
  - external-dns.alpha.kubernetes.io/internal-hostname
  - external-dns.kubernetes.io/internal-hostname
  - external-dns.alpha.kubernetes.io/target
  - external-dns.kubernetes.io/target
  - service.beta.kubernetes.io/aws-load-balancer-type
