- kind: CiliumNetworkPolicy
  apiVersion: cilium.io/v2
  policy:
    covers: [cilium]
    rules: &private [{name: private, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/16], allowedDomains: ["*.example.com"], forbiddenPorts: [22]}}}]
  cases:
    - {name: an allowed block, spec: {endpointSelector: {}, egress: [&inside {toCIDR: [10.0.1.0/24], toPorts: &https [{ports: [{port: "443", protocol: TCP}]}]}]}}
    - {name: a wider block, spec: {endpointSelector: {}, egress: [&wide {toCIDRSet: [{cidr: 10.0.0.0/15}], toPorts: *https}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/toCIDRSet/0/cidr]}
    - {name: its except, spec: {endpointSelector: {}, egress: [{toCIDRSet: [{cidr: 10.0.0.0/15, except: [10.1.0.0/16]}], toPorts: *https}]}}
    - {name: a deny in the same spec, spec: {endpointSelector: {}, egress: [*wide], egressDeny: [{toCIDR: [10.1.0.0/16]}]}}
    - {name: the world, spec: {endpointSelector: {}, egress: [&world {toEntities: [world], toPorts: *https}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/toEntities/0]}
    - {name: an empty rule opens nothing, spec: {endpointSelector: {}, egress: [{}]}}
    - {name: ports alone open every peer, spec: {endpointSelector: {}, egress: [{toPorts: *https}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0]}
    - {name: no ports is all of them, spec: {endpointSelector: {}, egress: [{toCIDR: [10.0.1.0/24]}]}, deny: [networkpolicy/port-forbidden], at: [/spec/egress/0]}
    - {name: port 0 is all of them, spec: {endpointSelector: {}, egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: "0"}]}]}]}, deny: [networkpolicy/port-forbidden], at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: each of specs, specs: [{endpointSelector: {}, egress: [*inside]}, {endpointSelector: {}, egress: [*world]}], deny: [networkpolicy/cidr-not-allowed], at: [/specs/1/egress/0/toEntities/0]}
    - {name: an allowed name, spec: {endpointSelector: {}, egress: [{toFQDNs: [{matchPattern: "api-*.example.com"}], toPorts: *https}]}}
    - {name: a pattern with no dot before the domain, spec: {endpointSelector: {}, egress: [{toFQDNs: [{matchPattern: "a.*example.com"}], toPorts: *https}]}, deny: [networkpolicy/domain-not-allowed], at: [/spec/egress/0/toFQDNs/0/matchPattern]}
    - {name: a group of CIDRs, spec: {endpointSelector: {}, egress: [{toCIDRSet: [{cidrGroupRef: partners}], toPorts: *https}]}, deny: [networkpolicy/indirect-peer], at: [/spec/egress/0/toCIDRSet/0]}
    - {name: a peer of a later release, spec: {endpointSelector: {}, egress: [{toPlanets: [mars], toCIDR: [10.0.1.0/24], toPorts: *https}]}, deny: [object/malformed], at: [/spec/egress/0/toPlanets]}
    - {name: a cluster-wide policy, kind: CiliumClusterwideNetworkPolicy, spec: {endpointSelector: {}, egress: [*world]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/toEntities/0]}
    - {name: an update opens the world, old: {spec: {endpointSelector: {}, egress: [*wide]}}, spec: {endpointSelector: {}, egress: [*world]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/toEntities/0]}
    - {name: an update narrows the world, old: {spec: {endpointSelector: {}, egress: [*world]}}, spec: {endpointSelector: {}, egress: [*wide]}, warn: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/toCIDRSet/0/cidr]}

- kind: NetworkPolicy
  apiVersion: projectcalico.org/v3
  policy: {covers: [calico], rules: *private}
  cases:
    - {name: an allowed net, spec: {types: [Egress], egress: [{action: Allow, protocol: TCP, destination: {nets: [10.0.1.0/24], ports: [443]}}]}}
    - {name: a bare Allow, spec: {types: [Egress], egress: [{action: Allow}]}, deny: &both [networkpolicy/cidr-not-allowed, networkpolicy/port-forbidden], at: [/spec/egress/0]}
    - {name: a bare Pass, spec: {types: [Egress], egress: [{action: Pass}]}, deny: *both, at: [/spec/egress/0]}
    - {name: a Deny opens nothing, spec: {types: [Egress], egress: [{action: Log}, {action: Deny}]}}
    - {name: notNets alone is the rest, spec: {egress: [{action: Allow, protocol: TCP, destination: {notNets: [10.0.0.0/16], ports: [443]}}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/destination/notNets]}
    - {name: a Deny before the Allow, spec: {egress: [&no-ssh {action: Deny, protocol: TCP, destination: {ports: [22]}}, &net {action: Allow, destination: {nets: [10.0.1.0/24]}}]}}
    - {name: a Deny after it, spec: {egress: [*net, *no-ssh]}, deny: [networkpolicy/port-forbidden], at: [/spec/egress/0/destination]}
    - {name: a protocol by number and a range, spec: {egress: [{action: Allow, protocol: 6, destination: {nets: [10.0.1.0/24], ports: ["20:25"]}}]}, deny: [networkpolicy/port-forbidden], at: [/spec/egress/0/destination/ports/0]}
    - {name: the storage group, apiVersion: crd.projectcalico.org/v1, kind: GlobalNetworkPolicy, spec: {types: [Egress], egress: [{action: Allow}]}, deny: *both, at: [/spec/egress/0]}

- kind: NetworkSet
  apiVersion: projectcalico.org/v3
  policy:
    covers: [calico]
    rules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/16]}}}]
  cases:
    - {name: a set inside the list, spec: {nets: [10.0.1.0/24]}}
    - {name: a set that a selector could open, spec: {nets: [0.0.0.0/0]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/nets/0]}

- kind: ClusterNetworkPolicy
  apiVersion: policy.networking.k8s.io/v1alpha2
  policy: {covers: [adminNetworkPolicy, eks, istio], rules: *private}
  cases:
    - {name: an Accept, spec: {<<: &admin {tier: Admin, priority: 1, subject: {namespaces: {}}}, egress: [{action: Accept, to: &all [{networks: [0.0.0.0/0]}], protocols: [{tcp: {destinationPort: {number: 443}}}]}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/to/0/networks/0]}
    - {name: a Pass opens nothing, spec: {<<: *admin, egress: [{action: Pass, to: *all}]}}
    - {name: the older kind, kind: AdminNetworkPolicy, apiVersion: policy.networking.k8s.io/v1alpha1, spec: {priority: 1, subject: {namespaces: {}}, egress: [{action: Allow, to: [{networks: [10.0.1.0/24]}]}]}, deny: [networkpolicy/port-forbidden], at: [/spec/egress/0]}
    - {name: EKS's names, kind: ApplicationNetworkPolicy, apiVersion: networking.k8s.aws/v1alpha1, spec: {podSelector: {}, policyTypes: [Egress], egress: [{to: [{domainNames: [api.example.org]}], ports: [{port: 443}]}]}, deny: [networkpolicy/domain-not-allowed], at: [/spec/egress/0/to/0/domainNames/0]}
    - {name: a ServiceEntry by name, kind: ServiceEntry, apiVersion: networking.istio.io/v1, spec: {hosts: [api.example.com], resolution: DNS, ports: &tls [{number: 443, name: tls, protocol: TLS}]}}
    - {name: its endpoint is elsewhere, kind: ServiceEntry, apiVersion: networking.istio.io/v1, spec: {hosts: [api.example.com], resolution: STATIC, endpoints: [{address: 192.0.2.1}], ports: *tls}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/endpoints/0/address]}
    - {name: a TCP entry with no address, kind: ServiceEntry, apiVersion: networking.istio.io/v1, spec: {hosts: [db.example.com], ports: [{number: 5432, name: db, protocol: TCP}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/ports/0]}

- kind: CiliumNetworkPolicy
  apiVersion: cilium.io/v2
  policy:
    covers: [cilium]
    rules: [{name: web, networkPolicy: {egress: {allowedCIDRs: [{cidrs: [0.0.0.0/0, "::/0"], ports: [443]}]}, ingress: {forbidAllNamespaces: true}}}]
  cases:
    - {name: any name where any address is allowed, spec: {endpointSelector: {}, egress: [{toFQDNs: [{matchName: a.example.org}], toPorts: *https}]}}
    - {name: but not on other ports, spec: {endpointSelector: {}, egress: [{toFQDNs: [{matchName: a.example.org}]}]}, deny: [networkpolicy/domain-not-allowed], at: [/spec/egress/0/toFQDNs/0/matchName]}
    - {name: its own namespace, spec: {endpointSelector: {}, ingress: [{fromEndpoints: [{}]}]}}
    - {name: the world is no namespace, spec: {endpointSelector: {}, ingress: [{fromEntities: [world]}]}}
    - {name: the cluster, spec: {endpointSelector: {}, ingress: [{fromEntities: [cluster]}]}, deny: [networkpolicy/all-namespaces], at: [/spec/ingress/0/fromEntities/0]}
