# Listeners, and the hosts of routes.
- kind: Gateway
  apiVersion: gateway.networking.k8s.io/v1
  policy:
    covers: gatewayAPI
    rules: [{name: sites, hosts: {allowed: ["**.example.com"], forbidden: [login.example.com]}, ingress: {requireTLS: true, allowedDNSTargets: ["*.lb.example.com"]}}]
  cases:
    - {name: a listener with no hostname, spec: {listeners: [{name: a, port: 443, protocol: HTTPS}]}, deny: [host/catch-all], at: [/spec/listeners/0]}
    - {name: TCP and UDP listeners have no host, spec: {listeners: [{name: a, port: 53, protocol: TCP}, {name: b, port: 53, protocol: UDP}]}}
    - {name: a wildcard covers a forbidden host, spec: {listeners: [{name: a, port: 443, protocol: TLS, hostname: "*.example.com"}]}, deny: [host/forbidden], at: [/spec/listeners/0/hostname]}
    - {name: HTTPS for a narrower host, spec: {listeners: [{name: a, port: 80, protocol: HTTP, hostname: "*.a.example.com"}, {name: b, port: 443, protocol: HTTPS, hostname: x.a.example.com}]}, deny: [ingress/tls-missing], at: [/spec/listeners/0/protocol]}
    - {name: HTTPS covers a deeper host, spec: {listeners: [{name: a, port: 80, protocol: HTTP, hostname: y.x.a.example.com}, {name: b, port: 443, protocol: HTTPS, hostname: "*.a.example.com"}]}}
    - {name: a wildcard does not cover its zone, spec: {listeners: [{name: a, port: 80, protocol: HTTP, hostname: a.example.com}, {name: b, port: 443, protocol: HTTPS, hostname: "*.a.example.com"}]}, deny: [ingress/tls-missing], at: [/spec/listeners/0/protocol]}
    - {name: a protocol in lower case, spec: {listeners: [{name: a, port: 80, protocol: http}]}, deny: [host/catch-all, ingress/tls-missing], at: [/spec/listeners/0, /spec/listeners/0/protocol]}
    - {name: DNS annotations for its Service, spec: {infrastructure: {annotations: {external-dns.kubernetes.io/hostname: a.example.org, external-dns.kubernetes.io/target: 203.0.113.7}}}, deny: [host/not-allowed, ingress/dns-target-not-allowed], at: [/spec/infrastructure/annotations/external-dns.kubernetes.io~1hostname, /spec/infrastructure/annotations/external-dns.kubernetes.io~1target]}
    - {name: a plain ListenerSet, kind: ListenerSet, spec: {parentRef: {name: edge}, listeners: [{name: a, port: 80, protocol: HTTP, hostname: a.example.com}]}, deny: [ingress/tls-missing], at: [/spec/listeners/0/protocol]}
    - {name: an older version, kind: HTTPRoute, apiVersion: gateway.networking.k8s.io/v1beta1, spec: {parentRefs: &edge [{name: edge}], hostnames: [a.example.org]}, deny: [host/not-allowed], at: [/spec/hostnames/0]}
    - {name: a TLS route with no hostnames, kind: TLSRoute, apiVersion: gateway.networking.k8s.io/v1alpha2, spec: {parentRefs: *edge}, deny: [host/catch-all], at: [/spec]}
    - {name: a route with no parent yet, kind: HTTPRoute, spec: {hostnames: [a.example.org]}, deny: [host/not-allowed], at: [/spec/hostnames/0]}
    - {name: a Service with no group is no mesh parent, kind: HTTPRoute, spec: {parentRefs: [{kind: Service, name: cart}], hostnames: [a.example.org]}, deny: [host/not-allowed], at: [/spec/hostnames/0]}
    - {name: a mesh route with default Gateways, kind: HTTPRoute, spec: {useDefaultGateways: All, parentRefs: &mesh [{group: "", kind: Service, name: cart}], hostnames: [a.example.org]}, deny: [host/not-allowed], at: [/spec/hostnames/0]}
    - {name: a mesh route gains a Gateway, kind: HTTPRoute, old: {spec: {parentRefs: *mesh, hostnames: [a.example.org]}}, spec: {parentRefs: *edge, hostnames: [a.example.org]}, deny: [host/not-allowed], at: [/spec/hostnames/0]}
    - {name: a DNS name on a UDP route, kind: UDPRoute, metadata: {annotations: {external-dns.kubernetes.io/hostname: a.example.org}}, spec: {parentRefs: *edge}, deny: [host/not-allowed], at: [/metadata/annotations/external-dns.kubernetes.io~1hostname]}
    - {name: a DNS target on a route, kind: HTTPRoute, metadata: {annotations: {external-dns.kubernetes.io/target: 203.0.113.7}}, spec: {parentRefs: *edge, hostnames: [a.example.com]}, deny: [ingress/dns-target-not-allowed], at: [/metadata/annotations/external-dns.kubernetes.io~1target]}
    - {name: hostnames that are no list, kind: HTTPRoute, spec: {parentRefs: *edge, hostnames: a.example.com}, deny: [object/malformed], at: [/spec/hostnames]}

# Parents.
- kind: HTTPRoute
  apiVersion: gateway.networking.k8s.io/v1
  policy:
    covers: [gatewayAPI]
    rules: [{name: parents, ingress: {allowedGateways: ["infra/int*", infra/public/https, "${namespace}/*"]}}]
    exceptions: [{name: www, reason: It is public., rules: [parents], values: {hosts: [www.example.com], strings: [infra/edge]}}]
  cases:
    - {name: a parent in its own namespace, spec: {parentRefs: *edge}}
    - {name: a name pattern, spec: {parentRefs: [{namespace: infra, name: internal, sectionName: http}]}}
    - {name: another listener, spec: &http {parentRefs: [{namespace: infra, name: public, sectionName: http}]}, deny: [ingress/gateway-not-allowed], mentions: [infra/public/http], at: [/spec/parentRefs/0]}
    - {name: a port is no listener, spec: {parentRefs: [{namespace: infra, name: public, port: 443}]}, deny: [ingress/gateway-not-allowed], mentions: [takes them all], at: [/spec/parentRefs/0]}
    - {name: default Gateways, spec: {useDefaultGateways: All}, deny: [ingress/gateway-not-allowed], mentions: [every default Gateway], at: [/spec/useDefaultGateways]}
    - {name: a ListenerSet as the parent, spec: {parentRefs: [{kind: ListenerSet, namespace: other, name: extra}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: the parent of a ListenerSet, kind: ListenerSet, spec: {parentRef: {namespace: infra, name: public}}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRef]}
    - {name: a TCP route, kind: TCPRoute, spec: *http, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: the excepted host, spec: {parentRefs: &excepted [{namespace: infra, name: edge}], hostnames: [www.example.com]}}
    - {name: a host beside the excepted one, spec: {parentRefs: *excepted, hostnames: [www.example.com, admin.example.com]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: the excepted host on another parent, spec: {<<: *http, hostnames: [www.example.com]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a stored parent stays, old: {spec: &api {<<: *http, hostnames: [a.example.com], rules: [{matches: [{path: {value: /api}}]}]}}, metadata: {labels: {a: b}}, spec: *api, warn: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a stored prefix becomes exact, old: {spec: *api}, spec: {<<: *api, rules: [{matches: [{path: {type: Exact, value: /api}}]}]}, warn: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a stored parent gains a path, old: {spec: *api}, spec: {<<: *api, rules: [{matches: [{path: {value: /api}}, {path: {value: /admin}}]}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a DNS name becomes a hostname, old: {metadata: &dns {annotations: {external-dns.kubernetes.io/hostname: b.example.com}}, spec: *api}, metadata: *dns, spec: {<<: *api, hostnames: [a.example.com, b.example.com]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a stored host gains a DNS name, old: {spec: &second {<<: *api, hostnames: [b.example.com]}}, metadata: *dns, spec: *second, warn: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a rule with no matches takes every path, old: {spec: *api}, spec: {<<: *api, rules: [{}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a stored parent loses its section, old: {spec: *api}, spec: {<<: *api, parentRefs: [{namespace: infra, name: public}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a stored parent gains a section, old: {spec: {<<: *api, parentRefs: [{namespace: infra, name: public}]}}, spec: *api, warn: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a second parent is one denial, old: {spec: *api}, spec: {<<: *api, parentRefs: [{namespace: infra, name: public, sectionName: http}, {namespace: other, name: public}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/1]}
    - {name: a gRPC route gains a method, kind: GRPCRoute, old: {spec: {<<: *http, rules: [{matches: [{method: {service: s, method: Get}}]}]}}, spec: {<<: *http, rules: [{matches: [{method: {service: s, method: Put}}]}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a solver route from another user, metadata: &solver {labels: {acme.cert-manager.io/http01-solver: "true"}}, spec: {<<: *http, rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/abc}}]}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}
    - {name: a solver route with another path, user: "system:serviceaccount:cert-manager:cert-manager", metadata: *solver, spec: *api, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}

# A Gateway's clients and its issuer.
- kind: Gateway
  apiVersion: gateway.networking.k8s.io/v1
  policy:
    covers: [gatewayAPI]
    rules: [{name: office, ingress: {allowedSourceCIDRs: [198.51.100.0/24]}}]
  cases:
    - {name: a Gateway with no ranges, spec: &open {listeners: [&https {name: a, port: 443, protocol: HTTPS, hostname: a.example.com, tls: {certificateRefs: [{name: t}]}}]}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: ranges for its Service, spec: {<<: *open, infrastructure: {annotations: &office {service.beta.kubernetes.io/load-balancer-source-ranges: 198.51.100.0/25}}}}
    - {name: ranges on the Gateway itself, metadata: {annotations: *office}, spec: *open, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: an open Gateway stays, old: {spec: *open}, metadata: {labels: {a: b}}, spec: *open, warn: [ingress/source-not-allowed], at: [/spec]}
    - {name: an open Gateway gains a port, old: {spec: *open}, spec: {listeners: [*https, {<<: *https, name: b, port: 8443}]}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: an open Gateway changes its class, old: {spec: {<<: *open, gatewayClassName: internal}}, spec: {<<: *open, gatewayClassName: public}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: an open Gateway gains an address, old: {spec: *open}, spec: {<<: *open, addresses: [{value: 203.0.113.7}]}, deny: [ingress/source-not-allowed], at: [/spec]}

- kind: Gateway
  apiVersion: gateway.networking.k8s.io/v1
  policy:
    covers: [gatewayAPI, certificates]
    rules: [{name: issuers, mutate: add, certManager: {allowedClusterIssuers: [public], requireIssuer: true}}]
  cases:
    - {name: a Gateway gets an issuer, spec: *open, repaired: {/metadata/annotations/cert-manager.io~1cluster-issuer: public}}
    - {name: passthrough needs none, spec: {listeners: [{name: a, port: 443, protocol: TLS, hostname: a.example.com, tls: {mode: Passthrough}}]}}
    - {name: a ListenerSet is not repaired, kind: ListenerSet, spec: {<<: *open, parentRef: {name: edge}}, deny: [issuer/missing], at: [/spec/listeners/0/tls]}
    - {name: a covered Certificate, kind: Certificate, apiVersion: cert-manager.io/v1, spec: {dnsNames: [a.example.com], issuerRef: {kind: ClusterIssuer, name: other}}, deny: [issuer/not-allowed], at: [/spec/issuerRef/name]}

# Who holds a host.
- kind: HTTPRoute
  apiVersion: gateway.networking.k8s.io/v1
  policy:
    covers: [gatewayAPI, istio, traefik, openshift]
    rules: [{name: owners, hosts: {unique: true}}]
  facts:
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: other}, spec: {ingressClassName: nginx, rules: [{host: ingress.example.com}]}}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: team-a}, spec: {rules: [{host: own.example.com}]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a, namespace: other}, spec: {parentRefs: *edge, hostnames: ["*.route.example.com"]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: b, namespace: other}, spec: {parentRefs: *mesh, hostnames: [mesh.example.com]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: c, namespace: other}, spec: {parentRefs: [{kind: ListenerSet, namespace: team-a, name: sample}], hostnames: [child.example.com]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: ListenerSet, metadata: {name: set, namespace: other}, spec: {parentRef: {name: edge}, listeners: [{name: a, port: 443, protocol: HTTPS, hostname: set.example.com}]}}
    - {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: other}, spec: {listeners: [{name: a, port: 443, protocol: HTTPS, hostname: gateway.example.com}]}}
  cases:
    - {name: the host of an Ingress, spec: {parentRefs: *edge, hostnames: [ingress.example.com]}, deny: [host/taken], at: [/spec/hostnames/0]}
    - {name: the host of its own Ingress, spec: {parentRefs: *edge, hostnames: [own.example.com]}}
    - {name: an Ingress of any class below a wildcard, kind: Ingress, apiVersion: networking.k8s.io/v1, spec: {ingressClassName: alb, rules: [{host: a.b.route.example.com}]}, deny: [host/taken], mentions: [HTTPRoute], at: [/spec/rules/0/host]}
    - {name: two Ingresses of two classes, kind: Ingress, apiVersion: networking.k8s.io/v1, spec: {ingressClassName: alb, rules: [{host: ingress.example.com}]}}
    - {name: Gateways and mesh routes hold nothing, spec: {parentRefs: *edge, hostnames: [gateway.example.com, mesh.example.com]}}
    - {name: the host of a ListenerSet, spec: {parentRefs: *edge, hostnames: [set.example.com]}, deny: [host/taken], at: [/spec/hostnames/0]}
    - {name: the host of its parent ListenerSet, spec: {parentRefs: [{kind: ListenerSet, namespace: other, name: set}], hostnames: [set.example.com]}}
    - {name: a ListenerSet of another group, spec: {parentRefs: [{group: example.com, kind: ListenerSet, namespace: other, name: set}], hostnames: [set.example.com]}, deny: [host/taken], at: [/spec/hostnames/0]}
    - {name: the host of its child route, kind: ListenerSet, spec: {parentRef: {name: edge}, listeners: [{name: a, port: 443, protocol: HTTPS, hostname: child.example.com}]}}
    - {name: a VirtualService takes one, kind: VirtualService, apiVersion: networking.istio.io/v1, spec: {gateways: [edge], hosts: [ingress.example.com]}, deny: [host/taken], at: [/spec/hosts/0]}
    - {name: an IngressRoute takes one, kind: IngressRoute, apiVersion: traefik.io/v1alpha1, spec: {routes: [{match: "Host(`INGRESS.example.com`)"}]}, deny: [host/taken], at: [/spec/routes/0/match]}
    - {name: a wildcard Route takes one, kind: Route, apiVersion: route.openshift.io/v1, spec: {host: free.example.com, wildcardPolicy: Subdomain}, deny: [host/taken], at: [/spec/host]}
