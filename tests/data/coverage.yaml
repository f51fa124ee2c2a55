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
