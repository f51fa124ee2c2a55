- kind: CiliumNetworkPolicy
  apiVersion: cilium.io/v2
  policy:
    covers: [cilium]
    rules:
      - name: private
        networkPolicy:
          egress: {allowedCIDRs: [10.0.0.0/16], allowedDomains: ["*.example.com", "**.example.net"], forbiddenPorts: [22]}
          ingress: {allowedCIDRs: [10.0.0.0/16], forbidAllNamespaces: true}
  cases:
    - {name: an empty list of endpoints with ports opens nothing, spec: {egress: [{toEndpoints: [], toPorts: &ssh [{ports: [{port: "22"}]}]}]}}
    - {name: an empty list of names with ports opens every peer, spec: {egress: [{toFQDNs: [], toPorts: &https [{ports: [{port: "443", protocol: TCP}]}]}]}, deny: &cidr [networkpolicy/cidr-not-allowed], at: [/spec/egress/0]}
    - {name: a group of ports with none opens nothing, spec: {egress: [{toEntities: [world], toPorts: [{}]}]}}
    - {name: an empty toPorts is every port, spec: {egress: [{toEndpoints: [{}], toPorts: []}]}, deny: &port [networkpolicy/port-forbidden], at: [/spec/egress/0]}
    - {name: a port with a leading zero is octal, spec: {egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: "026"}]}]}]}, deny: *port, at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: a port with an underscore, spec: {egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: "2_2"}]}]}]}, deny: *port, at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: an endPort below the port is ignored, spec: {egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: "23", endPort: 21}]}]}]}}
    - {name: a range of ports, spec: {egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: "20", endPort: 25}]}]}]}, deny: *port, at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: a named port may be any, spec: {egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: http}]}]}]}, deny: *port, at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: a port that is no string, spec: {egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: 443}]}]}]}, deny: &malformed [object/malformed], at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: ICMP alone opens every address and no port, spec: {egress: [{icmps: &ping [{fields: [{type: 8}]}]}]}, deny: *cidr, mentions: [a protocol with no ports], at: [/spec/egress/0]}
    - {name: a tunnel protocol has no port, spec: {egress: [{toCIDR: [10.0.1.0/24], toPorts: [{ports: [{port: "0", protocol: GRE}]}]}]}}
    - {name: the world of one family, spec: {egress: [{toEntities: [world-ipv6], toPorts: *https}]}, deny: *cidr, mentions: ["::/0"], at: [/spec/egress/0/toEntities/0]}
    - {name: hosts and nodes are no addresses, spec: {egress: [{toEntities: [host, remote-node, kube-apiserver, none], toPorts: *https}, {toNodes: [{}], toPorts: *https}]}}
    - {name: the lists of ports hold for nodes, spec: {egress: [{toEntities: [host], toPorts: *ssh}]}, deny: *port, mentions: [selected peers], at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: an entity of a later release, spec: {egress: [{toEntities: [galaxy], toPorts: *https}]}, deny: *malformed, at: [/spec/egress/0/toEntities/0]}
    - {name: all is the world and the cluster, spec: {ingress: [{fromEntities: [all]}]}, deny: &both [networkpolicy/cidr-not-allowed, networkpolicy/all-namespaces], at: [/spec/ingress/0/fromEntities/0]}
    - {name: ports alone admit everyone, spec: {ingress: [{toPorts: *https}]}, deny: *both, at: [/spec/ingress/0]}
    - {name: a selector of the reserved world, spec: {egress: [{toEndpoints: [{matchLabels: {"reserved:world": ""}}], toPorts: *https}]}, deny: *cidr, at: [/spec/egress/0/toEndpoints/0]}
    - {name: a selector of the reserved host, spec: {ingress: [{fromEndpoints: [{matchLabels: {"reserved:host": ""}}]}]}}
    - {name: a selector of all but the host, spec: {ingress: [{fromEndpoints: [{matchExpressions: [{key: "reserved:host", operator: DoesNotExist}]}]}]}, deny: *both, at: [/spec/ingress/0/fromEndpoints/0]}
    - {name: a selector of all other namespaces, spec: {ingress: [{fromEndpoints: [{matchExpressions: [&others {key: "k8s:io.kubernetes.pod.namespace", operator: NotIn, values: [a]}]}]}]}, deny: *both, at: [/spec/ingress/0/fromEndpoints/0]}
    - {name: with a pod's label it is no address, spec: {ingress: [{fromEndpoints: [{matchLabels: {app: web}, matchExpressions: [*others]}]}]}, deny: &namespaces [networkpolicy/all-namespaces], at: [/spec/ingress/0/fromEndpoints/0]}
    - {name: with a label of CIDRs it is, spec: {egress: [{toEndpoints: [{matchLabels: {"cidr:0.0.0.0/1": ""}, matchExpressions: [*others]}], toPorts: *https}]}, deny: *cidr, at: [/spec/egress/0/toEndpoints/0]}
    - {name: a selector of any namespace, spec: {ingress: [{fromEndpoints: [{matchExpressions: [{key: io.kubernetes.pod.namespace, operator: Exists}]}]}]}, deny: *namespaces, at: [/spec/ingress/0/fromEndpoints/0]}
    - {name: a selector of one namespace, spec: {ingress: [{fromEndpoints: [{matchLabels: {io.kubernetes.pod.namespace: shop}}, {matchLabels: {io.cilium.k8s.namespace.labels.team: a}}]}]}}
    - {name: a service account stays in the namespace, spec: {ingress: [{fromEndpoints: [{matchLabels: {io.cilium.k8s.policy.serviceaccount: web}}]}]}}
    - {name: cluster-wide an empty selector is every namespace, kind: CiliumClusterwideNetworkPolicy, spec: {ingress: [{fromEndpoints: [{}]}]}, deny: *namespaces, at: [/spec/ingress/0/fromEndpoints/0]}
    - {name: a policy for nodes is judged too, kind: CiliumClusterwideNetworkPolicy, spec: {nodeSelector: {}, ingress: [{fromEntities: [world]}]}, deny: *cidr, at: [/spec/ingress/0/fromEntities/0]}
    - {name: a selector of groups that needs no label, spec: {egress: [{toCIDRSet: [{cidrGroupSelector: {}}], toPorts: *https}]}, deny: *cidr, at: [/spec/egress/0/toCIDRSet/0/cidrGroupSelector]}
    - {name: a selector of groups, spec: {egress: [{toCIDRSet: [{cidrGroupSelector: {matchLabels: {a: b}}}], toPorts: *https}]}, deny: &indirect [networkpolicy/indirect-peer], at: [/spec/egress/0/toCIDRSet/0]}
    - {name: a Service, spec: {egress: [&db {toServices: [{k8sService: {namespace: shop, serviceName: db}}], toPorts: *https}]}, deny: *indirect, mentions: [shop/db], at: [/spec/egress/0/toServices/0]}
    - {name: a cloud's group, spec: {ingress: [{fromGroups: [{aws: {securityGroupsIds: [sg-1]}}]}]}, deny: *indirect, at: [/spec/ingress/0/fromGroups/0]}
    - {name: a lone star is every name, spec: {egress: [{toFQDNs: [{matchPattern: "*"}], toPorts: *https}]}, deny: &domain [networkpolicy/domain-not-allowed], at: [/spec/egress/0/toFQDNs/0/matchPattern]}
    - {name: two stars span dots, spec: {egress: [{toFQDNs: [{matchPattern: "**.example.com"}], toPorts: *https}]}, deny: *domain, at: [/spec/egress/0/toFQDNs/0/matchPattern]}
    - {name: and pass a pattern that does too, spec: {egress: [{toFQDNs: [{matchPattern: "**.example.net"}, {matchName: API.Example.com.}], toPorts: *https}]}}
    - {name: an allowed name on a forbidden port, spec: {egress: [{toFQDNs: [{matchName: a.example.com}], toPorts: *ssh}]}, deny: *port, mentions: [a.example.com], at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: a denied port, spec: {egress: [{toCIDR: [10.0.1.0/24]}, {toEndpoints: [{}]}], egressDeny: [{toPorts: *ssh}]}}
    - {name: a denial of the same pods, spec: {egress: [{toEndpoints: [{}]}], egressDeny: [{toEndpoints: [{}], toPorts: *ssh}]}}
    - {name: a denial of the world leaves pods open, spec: {egress: [{toPorts: *ssh}], egressDeny: [{toEntities: [world]}]}, deny: *port, at: [/spec/egress/0/toPorts/0/ports/0/port]}
    - {name: an empty denial denies nothing, spec: {egress: [&world {toEntities: [world], toPorts: *https}], egressDeny: [{}]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: a denial of a named port is not certain, spec: {egress: [*world], egressDeny: [{toPorts: [{ports: [{port: https}]}]}]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: a denial by a selector of the world is not certain, spec: {egress: [*world], egressDeny: [{toEndpoints: [{matchExpressions: [{key: "reserved:world", operator: DoesNotExist}]}]}]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: nor is one of all but some groups, spec: {egress: [*world], egressDeny: [{toCIDRSet: [{cidrGroupSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}}]}]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: nor one that requires more, spec: {egress: [*world], egressDeny: [{toEntities: [world], toRequires: [{matchLabels: {a: b}}]}]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: a denial in another spec does not count, specs: [{egress: [*world]}, {egressDeny: [{toEntities: [world]}]}], deny: *cidr, at: [/specs/0/egress/0/toEntities/0]}
    - {name: a denial with a placeholder, spec: {egress: [*world], egressDeny: [{toCIDR: ["${CLOSED}"]}]}, unknown: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: a part of a later release hides no other, spec: {egressLater: [{}], egress: [*world]}, deny: [object/malformed, networkpolicy/cidr-not-allowed], at: [/spec/egress/0/toEntities/0, /spec/egressLater]}
    - {name: an update removes a denial, old: {spec: {egress: [*world], egressDeny: [{toCIDR: [8.0.0.0/8]}]}}, spec: {egress: [*world]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: an update moves a rule into specs, old: {spec: {endpointSelector: {}, egress: [*world]}}, specs: [{endpointSelector: {}, egress: [*world]}], warn: *cidr, at: [/specs/0/egress/0/toEntities/0]}
    - {name: an update selects other pods, old: {spec: {endpointSelector: {matchLabels: {app: a}}, egress: [*world]}}, spec: {endpointSelector: {}, egress: [*world]}, deny: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: an update spells its selector anew, old: {spec: {endpointSelector: {matchLabels: {app: a}}, egress: [*world]}}, spec: {endpointSelector: {matchLabels: {"k8s:app": a}}, egress: [*world]}, warn: *cidr, at: [/spec/egress/0/toEntities/0]}
    - {name: an update narrows a pattern, old: {spec: {egress: [&org {toFQDNs: [{matchPattern: "*.example.org"}], toPorts: *https}]}}, spec: {egress: [{toFQDNs: [{matchName: a.example.org}], toPorts: *https}]}, warn: *domain, at: [/spec/egress/0/toFQDNs/0/matchName]}
    - {name: an update adds a port to a name, old: {spec: {egress: [*org]}}, spec: {egress: [{<<: *org, toPorts: [{ports: [{port: "80"}]}]}]}, deny: *domain, at: [/spec/egress/0/toFQDNs/0/matchPattern]}
    - {name: an update keeps a Service, old: {spec: {egress: [*db]}}, spec: {egress: [{}, *db]}, warn: *indirect, at: [/spec/egress/1/toServices/0]}
    - {name: an update names another Service, old: {spec: {egress: [*db]}}, spec: {egress: [{<<: *db, toServices: [{k8sService: {serviceName: db}}]}]}, deny: *indirect, at: [/spec/egress/0/toServices/0]}
    - {name: an update narrows every port to ICMP, old: {spec: {ingress: [{fromCIDR: [8.0.0.0/8]}]}}, spec: {ingress: [{fromCIDR: [8.0.0.0/8], icmps: *ping}]}, warn: *cidr, at: [/spec/ingress/0/fromCIDR/0]}

- kind: CiliumNetworkPolicy
  apiVersion: cilium.io/v2
  policy:
    covers: [cilium]
    rules:
      - name: web
        networkPolicy: {egress: {allowedCIDRs: [{cidrs: [0.0.0.0/0, "::/0"], ports: [443]}], forbiddenPorts: [22]}}
    exceptions:
      - {name: git, reason: Tests., rules: [web], values: {hosts: [git.example.org], ports: [22]}}
      - {name: partners, reason: Tests., rules: [web], values: {strings: [partners]}}
      - {name: office, reason: Tests., rules: [web], values: {cidrs: [198.51.100.0/24], ports: [22, 25]}}
  cases:
    - {name: an entry with ports does not allow ICMP, spec: {egress: [{icmps: *ping}]}, deny: *cidr, at: [/spec/egress/0]}
    - {name: an indirect peer where every address is allowed, spec: {egress: [*db]}}
    - {name: an exception for a name, spec: {egress: [{toFQDNs: [{matchName: git.example.org}], toPorts: &git [{ports: [{port: "22", protocol: TCP}]}]}]}}
    - {name: it excuses no address, spec: {egress: [{toCIDR: [8.8.8.8/32], toPorts: *git}]}, deny: [networkpolicy/cidr-not-allowed, networkpolicy/port-forbidden], at: [/spec/egress/0/toCIDR/0, /spec/egress/0/toPorts/0/ports/0/port]}
    - {name: one for addresses excuses no name, spec: {egress: [{toFQDNs: [{matchName: b.example.org}], toPorts: *git}]}, deny: [networkpolicy/domain-not-allowed, networkpolicy/port-forbidden], at: [/spec/egress/0/toFQDNs/0/matchName, /spec/egress/0/toPorts/0/ports/0/port]}
    - {name: an exception for one group, spec: {egress: [{toCIDRSet: [{cidrGroupRef: partners}], toPorts: &mail [{ports: [{port: "25", protocol: TCP}]}]}]}}
    - {name: and for no other, spec: {egress: [{toCIDRSet: [{cidrGroupRef: others}], toPorts: *mail}]}, deny: *indirect, at: [/spec/egress/0/toCIDRSet/0]}

- kind: CiliumNetworkPolicy
  apiVersion: cilium.io/v2
  policy:
    covers: [cilium]
    rules:
      - name: metadata
        mutate: add
        networkPolicy: {egress: {forbiddenCIDRs: [169.254.169.254, {cidrs: [10.0.0.0/8], ports: [80]}]}}
  cases:
    - {name: the repair of a toCIDRSet, spec: {egress: [{toCIDRSet: [{cidr: 169.254.0.0/16}]}]}, repaired: {/spec/egress/0/toCIDRSet/0/except: [169.254.169.254/32]}}
    - {name: a toCIDR has no except, spec: {egress: [{toCIDR: [169.254.0.0/16]}]}, deny: [networkpolicy/cidr-forbidden], at: [/spec/egress/0/toCIDR/0]}
    - {name: an entry with ports does not forbid ICMP, spec: {egress: [{toCIDR: [10.0.0.0/8], icmps: *ping}]}}
    - {name: forbiddenCIDRs alone judges no name or Service, spec: {egress: [*org, *db]}}

- kind: CiliumNetworkPolicy
  apiVersion: cilium.io/v2
  policy:
    covers: [cilium]
    rules: [{name: trusting, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/16], allowIndirectPeers: true}}}]
  cases:
    - {name: allowIndirectPeers, spec: {egress: [*db]}}
    - {name: it allows no name, spec: {egress: [*org]}, deny: *domain, at: [/spec/egress/0/toFQDNs/0/matchPattern]}
