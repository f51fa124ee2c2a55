- kind: NetworkPolicy
  apiVersion: projectcalico.org/v3
  policy:
    covers: [calico]
    rules:
      - name: private
        networkPolicy:
          egress: {allowedCIDRs: [10.0.0.0/16], forbiddenPorts: [22]}
          ingress: {allowedCIDRs: [10.0.0.0/16], forbidAllNamespaces: true}
  cases:
    - {name: a bare address, spec: {egress: [{action: Allow, protocol: UDP, destination: {nets: [8.8.8.8]}}]}, deny: &cidr [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/destination/nets/0]}
    - {name: notNets cuts nets, spec: {egress: [{action: Allow, protocol: UDP, destination: {nets: [10.0.0.0/15], notNets: [10.1.0.0/16]}}]}}
    - {name: an empty nets is none, spec: {egress: [{action: Allow, protocol: UDP, destination: {nets: []}}]}, deny: *cidr, at: [/spec/egress/0/destination]}
    - {name: notPorts alone is the rest, spec: {egress: [{action: Allow, protocol: TCP, destination: {nets: &inside [10.0.1.0/24], notPorts: [80]}}]}, deny: &port [networkpolicy/port-forbidden], at: [/spec/egress/0/destination/notPorts]}
    - {name: notPorts may leave the forbidden one out, spec: {egress: [{action: Allow, protocol: TCP, destination: {nets: *inside, notPorts: ["20:25"]}}]}}
    - {name: notProtocol, spec: {egress: [{action: Allow, notProtocol: TCP, destination: {nets: *inside}}]}}
    - {name: a source port is no port of the service, spec: {egress: [{action: Allow, protocol: TCP, source: {ports: [443]}, destination: {nets: *inside}}]}, deny: *port, at: [/spec/egress/0/destination]}
    - {name: ICMP opens addresses on no port, spec: {egress: [{action: Allow, protocol: ICMP}]}, deny: *cidr, at: [/spec/egress/0]}
    - {name: a protocol that is none, spec: {egress: [{action: Allow, protocol: QUIC, destination: {nets: *inside}}]}, deny: &malformed [object/malformed], at: [/spec/egress/0/protocol]}
    - {name: rules that types leaves out, spec: {types: [Ingress], egress: [{action: Allow}]}}
    - {name: an empty action, spec: {egress: [{destination: {nets: *inside}}]}, deny: *malformed, at: [/spec/egress/0]}
    - {name: a net that Calico would drop, spec: {ingress: [{action: Allow, source: {nets: [10.0.1.0/33]}}]}, deny: *malformed, at: [/spec/ingress/0/source/nets/0]}
    - {name: ingress peers are in source, spec: {ingress: [{action: Allow, destination: {nets: *inside}}]}, deny: &both [networkpolicy/cidr-not-allowed, networkpolicy/all-namespaces], at: [/spec/ingress/0]}
    - {name: an IP version alone, spec: {ingress: [{action: Allow, ipVersion: 6}]}, deny: *both, mentions: ["::/0"], at: [/spec/ingress/0]}
    - {name: a selector stays in its namespace, spec: {ingress: [{action: Allow, source: {selector: all()}}, {action: Allow, source: {notSelector: "a == 'b'"}}]}}
    - {name: all namespaces, spec: {ingress: [{action: Allow, source: {namespaceSelector: all(), selector: "app == 'web'"}}]}, deny: &namespaces [networkpolicy/all-namespaces], at: [/spec/ingress/0/source]}
    - {name: one namespace by its name, spec: {ingress: [{action: Allow, source: {namespaceSelector: "projectcalico.org/name in {'a', 'b'} || team == 'c'"}}]}}
    - {name: a branch that takes any namespace, spec: {ingress: [{action: Allow, source: {namespaceSelector: "team == 'c' || has(projectcalico.org/name)"}}]}, deny: *namespaces, at: [/spec/ingress/0/source/namespaceSelector]}
    - {name: a negated namespace reaches global sets, spec: {ingress: [{action: Allow, source: {namespaceSelector: "!has(team)"}}]}, deny: [networkpolicy/all-namespaces, networkpolicy/indirect-peer], at: [/spec/ingress/0/source/namespaceSelector]}
    - {name: global sets, spec: {ingress: [{action: Allow, source: {namespaceSelector: global(), selector: has(office)}}]}, deny: &indirect [networkpolicy/indirect-peer], at: [/spec/ingress/0/source]}
    - {name: global sets within allowed nets, spec: {ingress: [{action: Allow, source: {namespaceSelector: global(), nets: *inside}}]}}
    - {name: a Service, spec: {egress: [{action: Allow, protocol: UDP, destination: {services: {name: dns, namespace: kube-system}}}]}, deny: *indirect, at: [/spec/egress/0/destination/services]}
    - {name: empty service accounts limit nothing, spec: {ingress: [{action: Allow, source: {serviceAccounts: {}}}]}, deny: *both, at: [/spec/ingress/0/source]}
    - {name: named service accounts, spec: {ingress: [{action: Allow, source: {serviceAccounts: {names: [web]}}}]}}
    - {name: a selector that does not parse, spec: {ingress: [{action: Allow, source: {selector: "app = 'web'"}}]}, deny: *malformed, mentions: [an operator], at: [/spec/ingress/0/source/selector]}
    - {name: a selector that would leave its namespace, spec: {selector: "all()) || (all()"}, deny: *malformed, at: [/spec/selector]}
    - {name: a selector that ends its line, spec: {selector: "all()\n"}, deny: *malformed, mentions: [line break], at: [/spec/selector]}
    - {name: a selector that nests too deep, spec: {selector: "(((((((((((((((((((((((((((((((((all())))))))))))))))))))))))))))))))))"}, deny: *malformed, mentions: [32 deep], at: [/spec/selector]}
    - {name: a field of another edition, spec: {egress: [{action: Allow, protocol: UDP, destination: {domains: [example.org]}}]}, deny: *malformed, at: [/spec/egress/0/destination/domains]}
    - {name: a Deny of nets, spec: {egress: [{action: Deny, destination: {nets: [10.1.0.0/16]}}, &wide {action: Allow, protocol: UDP, destination: {nets: [10.0.0.0/15]}}]}}
    - {name: a Deny for some pods, spec: {egress: [{action: Deny, source: {selector: has(a)}, destination: {nets: [10.1.0.0/16]}}, *wide]}, deny: *cidr, at: [/spec/egress/1/destination/nets/0]}
    - {name: a Deny of a selector, spec: {egress: [{action: Deny, destination: {selector: has(a), nets: [10.1.0.0/16]}}, *wide]}, deny: *cidr, at: [/spec/egress/1/destination/nets/0]}
    - {name: a Deny of another protocol, spec: {egress: [{action: Deny, protocol: TCP}, *wide]}, deny: *cidr, at: [/spec/egress/1/destination/nets/0]}
    - {name: a Deny of all but the allowed IPv4, spec: {egress: [{action: Deny, destination: {notNets: [10.0.0.0/16]}}, {action: Allow, protocol: UDP}]}, deny: *cidr, mentions: ["::/0"], at: [/spec/egress/1]}
    - {name: in a global policy notSelector alone is every address, kind: GlobalNetworkPolicy, spec: {ingress: [{action: Allow, source: {notSelector: has(a)}}]}, deny: *both, at: [/spec/ingress/0/source/notSelector]}
    - {name: and a selector spans namespaces, kind: GlobalNetworkPolicy, spec: {ingress: [{action: Allow, source: {selector: has(a)}}]}, deny: *namespaces, at: [/spec/ingress/0/source/selector]}
    - {name: unless it names one, kind: GlobalNetworkPolicy, spec: {ingress: [{action: Allow, source: {selector: "projectcalico.org/namespace == 'a' && projectcalico.org/orchestrator == 'k8s' && has(projectcalico.org/serviceaccount)"}}]}}
    - {name: an update narrows a rule to some pods, old: {spec: {egress: [*wide]}}, spec: {egress: [&narrow {<<: *wide, source: {selector: has(a)}}]}, warn: *cidr, at: [/spec/egress/0/destination/nets/0]}
    - {name: an update drops that limit, old: {spec: {egress: [*narrow]}}, spec: {egress: [*wide]}, deny: *cidr, at: [/spec/egress/0/destination/nets/0]}
    - {name: an update moves a Deny behind its Allow, old: {spec: {egress: [&half {action: Deny, destination: {nets: [10.1.0.0/17]}}, *wide]}}, spec: {egress: [*wide, *half]}, deny: *cidr, at: [/spec/egress/0/destination/nets/0]}
    - {name: a set is judged for no port, kind: NetworkSet, spec: {nets: *inside}}
    - {name: a global set, kind: GlobalNetworkSet, apiVersion: crd.projectcalico.org/v1, spec: {nets: [8.8.8.8]}, deny: *cidr, at: [/spec/nets/0]}
    - {name: a Deny of some requests, spec: {egress: [{action: Deny, http: {methods: [PUT]}, destination: {nets: [10.1.0.0/16]}}, *wide]}, deny: *cidr, at: [/spec/egress/1/destination/nets/0]}
    - {name: empty service accounts leave notSelector alone, kind: GlobalNetworkPolicy, spec: {ingress: [{action: Allow, source: {notSelector: has(a), serviceAccounts: {names: []}}}]}, deny: *both, at: [/spec/ingress/0/source/notSelector]}
    - {name: an update drops the nets beside a selector, old: {spec: {ingress: [{action: Allow, source: {namespaceSelector: global(), nets: [8.8.8.8]}}]}}, spec: {ingress: [{action: Allow, source: {namespaceSelector: global()}}]}, deny: *indirect, at: [/spec/ingress/0/source/namespaceSelector]}
