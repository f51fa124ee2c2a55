- kind: AdminNetworkPolicy
  apiVersion: policy.networking.k8s.io/v1alpha1
  policy:
    covers: [adminNetworkPolicy, eks, istio]
    rules:
      - name: private
        networkPolicy:
          egress: {allowedCIDRs: [10.0.0.0/16], allowedDomains: ["*.example.com"], forbiddenPorts: [22]}
          ingress: {forbidAllNamespaces: true}
  cases:
    - {name: a Deny before the Allow, spec: {egress: [&closed {action: Deny, to: [{networks: [10.1.0.0/16]}]}, &wide {action: Allow, to: [{networks: [10.0.0.0/15]}], ports: &https [{portNumber: {port: 443}}]}]}}
    - {name: a Pass before it takes nothing away, spec: {egress: [{<<: *closed, action: Pass}, *wide]}, deny: &cidr [networkpolicy/cidr-not-allowed], at: [/spec/egress/1/to/0/networks/0]}
    - {name: a range of ports, spec: {egress: [{action: Allow, to: [{nodes: {}}], ports: [{portRange: {start: 20, end: 25}}]}]}, deny: &port [networkpolicy/port-forbidden], at: [/spec/egress/0/ports/0/portRange]}
    - {name: a named port, spec: {egress: [{action: Allow, to: [{namespaces: {}}], ports: [{namedPort: web}]}]}, deny: *port, at: [/spec/egress/0/ports/0/namedPort]}
    - {name: a wildcard spans dots, spec: {egress: [{action: Allow, to: [{domainNames: ["*.example.com"]}], ports: *https}]}, deny: &domain [networkpolicy/domain-not-allowed], at: [/spec/egress/0/to/0/domainNames/0]}
    - {name: all namespaces, kind: BaselineAdminNetworkPolicy, spec: {ingress: [{action: Allow, from: [{namespaces: {}}]}]}, deny: &namespaces [networkpolicy/all-namespaces], at: [/spec/ingress/0/from/0/namespaces]}
    - {name: some namespaces, spec: {ingress: [{action: Allow, from: [{pods: {namespaceSelector: {matchLabels: {team: a}}, podSelector: {}}}]}]}}
    - {name: a selector of an early draft may be every namespace, spec: {ingress: [{action: Allow, from: [{namespaces: {namespaceSelector: {matchLabels: {team: a}}}}]}]}, deny: *namespaces, at: [/spec/ingress/0/from/0]}
    - {name: a rule with no peer, spec: {egress: [{action: Allow, ports: *https}]}, deny: &malformed [object/malformed], at: [/spec/egress/0]}
    - {name: a peer of a later release, spec: {egress: [{action: Allow, to: [{services: [a]}], ports: *https}]}, deny: *malformed, at: [/spec/egress/0/to/0/services]}
    - {name: pods with no namespaceSelector, kind: ClusterNetworkPolicy, apiVersion: policy.networking.k8s.io/v1alpha2, spec: {ingress: [{action: Accept, from: [{pods: {podSelector: {}}}]}]}, deny: *namespaces, at: [/spec/ingress/0/from/0/pods]}
    - {name: a whole protocol, kind: ClusterNetworkPolicy, apiVersion: policy.networking.k8s.io/v1alpha2, spec: {egress: [{action: Accept, to: [{nodes: {}}], protocols: [{udp: {}}, {tcp: {destinationPort: {range: {start: 1, end: 30}}}}]}]}, deny: *port, at: [/spec/egress/0/protocols/1/tcp/destinationPort/range]}
    - {name: EKS's cluster policy, kind: ClusterNetworkPolicy, apiVersion: networking.k8s.aws/v1alpha1, spec: {egress: [{<<: *wide, action: Accept}]}, deny: *cidr, at: [/spec/egress/0/to/0/networks/0]}
    - {name: EKS's rules hold whatever policyTypes says, kind: ApplicationNetworkPolicy, apiVersion: networking.k8s.aws/v1alpha1, spec: {policyTypes: [Ingress], egress: [{to: [{ipBlock: {cidr: 8.0.0.0/8}}], ports: [{port: 443}]}]}, deny: *cidr, at: [/spec/egress/0/to/0/ipBlock/cidr]}

- kind: ServiceEntry
  apiVersion: networking.istio.io/v1
  policy:
    covers: [istio]
    rules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/16], allowedDomains: ["*.example.com"], forbiddenPorts: [22]}}}]
  cases:
    - {name: a name with no resolution, spec: {hosts: [a.example.org], ports: &tls [{number: 443, name: tls, protocol: TLS}]}, deny: *domain, at: [/spec/hosts/0]}
    - {name: addresses with no resolution, spec: {hosts: [a.example.org], addresses: [10.0.1.0/24, 8.8.8.8], ports: &tcp [{number: 5432, name: db, protocol: TCP}]}, deny: *cidr, at: [/spec/addresses/1]}
    - {name: a port with no protocol is TCP, spec: {hosts: [a.example.com], ports: [{number: 80, name: web}]}, deny: *cidr, at: [/spec/ports/0]}
    - {name: addresses only capture where it resolves, spec: {hosts: [a.example.org], addresses: [8.8.8.8], resolution: STATIC, endpoints: [{address: 10.0.1.1}], ports: *tcp}}
    - {name: an endpoint by name, spec: {hosts: [a.example.com], resolution: DNS, endpoints: [{address: a.example.org}], ports: *tls}, deny: *domain, at: [/spec/endpoints/0/address]}
    - {name: a socket in the pod, spec: {hosts: [a.example.org], resolution: STATIC, endpoints: [{address: "unix:///run/a"}], ports: *tcp}}
    - {name: a targetPort, spec: {hosts: [a.example.com], resolution: DNS, ports: [{number: 443, targetPort: 22, name: tls, protocol: TLS}]}, deny: *port, at: [/spec/ports/0/targetPort]}
    - {name: an endpoint's own port, spec: {hosts: [a.example.com], resolution: STATIC, endpoints: [{address: 10.0.1.1, ports: {tls: 22}}], ports: *tls}, deny: *port, at: [/spec/endpoints/0/ports/tls]}
    - {name: a dynamic wildcard, spec: {hosts: ["*.example.com"], resolution: DYNAMIC_DNS, ports: *tls}, deny: *domain, at: [/spec/hosts/0]}
    - {name: a workloadSelector, spec: {hosts: [a.example.org], resolution: STATIC, workloadSelector: {labels: {app: vm}}, ports: *tls}, deny: [networkpolicy/indirect-peer], at: [/spec/workloadSelector]}
    - {name: a resolution of a later release, spec: {hosts: [a.example.com], resolution: MAGIC, ports: *tls}, deny: *malformed, at: [/spec/resolution]}
    - {name: an update exports it further, old: {spec: &own {hosts: [a.example.org], exportTo: ["."], ports: *tls}}, spec: {<<: *own, exportTo: ["*"]}, deny: *domain, at: [/spec/hosts/0]}
    - {name: an update keeps its name, old: {spec: *own}, spec: {<<: *own, resolution: DNS}, warn: *domain, at: [/spec/hosts/0]}

- kind: Namespace
  apiVersion: v1
  policy:
    rules: [{name: closed, networkPolicy: {egress: {requireIsolation: true}}}]
  cases:
    - name: a namespace whose default deny is for ingress
      document: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
      facts: [{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny, namespace: shop}, spec: {podSelector: {}}}]
      deny: [networkpolicy/not-isolated]
      at: [/metadata/name]
