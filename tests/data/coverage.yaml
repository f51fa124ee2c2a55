# For the table of docs/coverage.md: specs of each kind that, between them, break every setting that they can.
Ingress.networking.k8s.io:
  - {rules: [{host: a.example.com}, {}]}
Gateway.gateway.networking.k8s.io:
  - {gatewayClassName: public, listeners: &listeners [{protocol: HTTP, port: 80, hostname: a.example.com}, {protocol: HTTP, port: 80}]}
ListenerSet.gateway.networking.k8s.io:
  - {parentRef: &parent {name: edge}, listeners: *listeners}
HTTPRoute.gateway.networking.k8s.io: &routes
  - {parentRefs: [*parent], hostnames: [a.example.com]}
  - {parentRefs: [*parent]}
GRPCRoute.gateway.networking.k8s.io: *routes
TLSRoute.gateway.networking.k8s.io: *routes
TCPRoute.gateway.networking.k8s.io: *routes
UDPRoute.gateway.networking.k8s.io: *routes
Service.core:
  - {type: LoadBalancer, ports: [{port: 80}]}
Gateway.networking.istio.io:
  - {servers: [{port: {number: 80, protocol: HTTP}, hosts: [a.example.com, "*"]}]}
VirtualService.networking.istio.io:
  - {gateways: [edge], hosts: [a.example.com, "*"]}
IngressRoute.traefik.io:
  - {routes: [{match: "Host(`a.example.com`) || Path(`/`)"}]}
  - {parentRefs: [*parent], routes: [{match: "Path(`/`)"}]}
IngressRouteTCP.traefik.io:
  - {routes: [{match: "HostSNI(`a.example.com`) || HostSNI(`*`)"}]}
Route.route.openshift.io:
  - {host: a.example.com}
Certificate.cert-manager.io:
  - {dnsNames: [a.example.com], issuerRef: {name: own}}
NetworkPolicy.networking.k8s.io:
  - {podSelector: {}, egress: [{}]}
ServiceEntry.networking.istio.io:
  - {hosts: [a.example.com], workloadSelector: {labels: {a: b}}, ports: [{number: 22, protocol: TCP}, {number: 443, protocol: TLS}]}
CiliumNetworkPolicy.cilium.io: &cilium
  - {endpointSelector: {}, egress: [{toEntities: [all]}, {toFQDNs: [{matchName: a.example.com}]}, {toGroups: [{aws: {}}]}]}
CiliumClusterwideNetworkPolicy.cilium.io: *cilium
NetworkPolicy.projectcalico.org: &calico
  - {egress: [{action: Allow}, {action: Allow, destination: {namespaceSelector: global()}}]}
GlobalNetworkPolicy.projectcalico.org: *calico
NetworkPolicy.crd.projectcalico.org: *calico
GlobalNetworkPolicy.crd.projectcalico.org: *calico
NetworkSet.projectcalico.org: &sets
  - {nets: [0.0.0.0/0]}
GlobalNetworkSet.projectcalico.org: *sets
NetworkSet.crd.projectcalico.org: *sets
GlobalNetworkSet.crd.projectcalico.org: *sets
ClusterNetworkPolicy.policy.networking.k8s.io: &admin
  - tier: Admin
    subject: {namespaces: {}}
    egress:
      - {action: Allow, to: [{networks: [0.0.0.0/0]}, {namespaces: {}}, {domainNames: [a.example.com]}]}
      - &deny {action: Deny, to: [{networks: [0.0.0.0/0, "::/0"]}]}
AdminNetworkPolicy.policy.networking.k8s.io: *admin
BaselineAdminNetworkPolicy.policy.networking.k8s.io:
  - {subject: {namespaces: {}}, egress: [{action: Allow, to: [{networks: [0.0.0.0/0]}, {namespaces: {}}]}, *deny]}
ApplicationNetworkPolicy.networking.k8s.aws:
  - {podSelector: {}, policyTypes: [Egress], egress: [{}, {to: [{domainNames: [a.example.com]}]}]}
ClusterNetworkPolicy.networking.k8s.aws: *admin
