# For tests/it/cluster/exposure.rs: a valid object of each covered kind, in a version that upstream serves.
# It passes as it stands. With `.com` changed to `.org` and `edge` to `public`, it is denied by `check` at `field`.
- check: host/not-allowed
  field: spec.listeners[0].hostname
  apiVersion: gateway.networking.k8s.io/v1beta1
  kind: Gateway
  spec:
    gatewayClassName: envoy
    listeners: [{name: a, port: 443, protocol: HTTPS, hostname: a.example.com, tls: {certificateRefs: [{name: a}]}}]
- check: host/not-allowed
  field: spec.listeners[0].hostname
  apiVersion: &gatewayAPI gateway.networking.k8s.io/v1
  kind: ListenerSet
  spec:
    parentRef: {name: edge}
    listeners: [{name: a, port: 443, protocol: HTTPS, hostname: set.example.com, tls: {certificateRefs: [{name: a}]}}]
- check: host/not-allowed
  field: spec.hostnames[0]
  apiVersion: gateway.networking.k8s.io/v1beta1
  kind: HTTPRoute
  spec: {parentRefs: &edge [{name: edge}], hostnames: [http.example.com]}
- check: host/not-allowed
  field: spec.hostnames[0]
  apiVersion: *gatewayAPI
  kind: GRPCRoute
  spec: {parentRefs: *edge, hostnames: [grpc.example.com]}
- check: host/not-allowed
  field: spec.hostnames[0]
  apiVersion: *gatewayAPI
  kind: TLSRoute
  spec: {parentRefs: *edge, hostnames: [tls.example.com], rules: &rules [{backendRefs: [{name: a, port: 443}]}]}
- check: ingress/gateway-not-allowed
  field: spec.parentRefs[0]
  apiVersion: *gatewayAPI
  kind: TCPRoute
  spec: {parentRefs: *edge, rules: *rules}
- check: ingress/gateway-not-allowed
  field: spec.parentRefs[0]
  apiVersion: *gatewayAPI
  kind: UDPRoute
  spec: {parentRefs: *edge, rules: *rules}
- check: host/not-allowed
  field: metadata.annotations["external-dns.kubernetes.io/hostname"]
  apiVersion: v1
  kind: Service
  metadata: {annotations: {external-dns.kubernetes.io/hostname: db.example.com}}
  spec: {ports: [{port: 5432}]}
- check: host/not-allowed
  field: spec.servers[0].hosts[0]
  apiVersion: networking.istio.io/v1
  kind: Gateway
  spec: {servers: [{hosts: [a.example.com], port: {name: a, number: 443, protocol: TLS}, tls: {mode: PASSTHROUGH}}]}
- check: host/not-allowed
  field: spec.hosts[0]
  apiVersion: networking.istio.io/v1beta1
  kind: VirtualService
  spec: {gateways: [edge], hosts: [istio.example.com]}
- check: host/not-allowed
  field: spec.routes[0].match
  apiVersion: traefik.io/v1alpha1
  kind: IngressRoute
  spec: {routes: [{kind: Rule, match: "Host(`traefik.example.com`)"}]}
- check: host/not-allowed
  field: spec.routes[0].match
  apiVersion: traefik.io/v1alpha1
  kind: IngressRouteTCP
  spec: {routes: [{match: "HostSNI(`sni.example.com`)"}]}
- check: host/not-allowed
  field: spec.host
  apiVersion: route.openshift.io/v1
  kind: Route
  spec: {host: openshift.example.com, to: {name: a}}
- check: host/not-allowed
  field: spec.dnsNames[0]
  apiVersion: cert-manager.io/v1
  kind: Certificate
  spec: {dnsNames: [a.example.com], secretName: a, issuerRef: {name: a}}
