# Each list of an exception narrows it.
- kind: Ingress
  policy:
    rules: [{name: office, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}}]
    exceptions: [{name: www, reason: It is public., rules: [office], values: {hosts: [www.example.com]}}]
  cases:
    - {name: hosts alone open that host to everyone, spec: &www {rules: [{host: www.example.com}]}}
    - {name: the message names the host that is left, spec: {rules: [{host: www.example.com}, {host: admin.example.com}]}, deny: [ingress/source-not-allowed], mentions: [to admin.example.com], at: [/metadata]}
    - {name: an alias is another host, metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: admin.example.com}}, spec: *www, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}
    - {name: so is the name without www, metadata: {annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: "true"}}, spec: *www, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}
    - {name: a default backend is every host, spec: {defaultBackend: {service: {name: web}}, rules: [{host: www.example.com}]}, deny: [ingress/source-not-allowed], at: [/metadata]}

- kind: Ingress
  policy:
    rules: [{name: office, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}}]
    exceptions: [{name: partner, reason: It calls us., rules: [office], values: {cidrs: [192.0.2.0/24], ports: [80, 443]}}]
  cases:
    - name: nginx listens on the excepted ports
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 192.0.2.0/24}}
      spec: {rules: [{host: a.example.com}]}
    - name: an ALB that listens on another port
      metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/listen-ports: '[{"HTTPS": 8443}]'}}
      spec: {ingressClassName: alb, rules: [{host: a.example.com}]}
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]

- kind: Ingress
  policy:
    rules: [{name: edge, ingress: {allowedClasses: [internal], allowedDNSTargets: [lb.example.com]}}]
    exceptions:
      - {name: www, reason: It is public., rules: [edge], values: {hosts: [www.example.com], strings: [public]}}
      - {name: proxy, reason: It is ours., rules: [edge], values: {cidrs: [192.0.2.1]}}
  cases:
    - {name: a class for the excepted host, spec: {ingressClassName: public, rules: [{host: www.example.com}]}}
    - {name: that class for another host, spec: {ingressClassName: public, rules: [{host: admin.example.com}]}, deny: [ingress/class-not-allowed], at: [/spec/ingressClassName]}
    - {name: the excepted DNS target, metadata: {annotations: {external-dns.kubernetes.io/target: 192.0.2.1}}, spec: &internal {ingressClassName: internal, rules: [{host: www.example.com}]}}
    - {name: the object's host excuses no target, metadata: {annotations: {external-dns.kubernetes.io/target: 192.0.2.2}}, spec: *internal, deny: [ingress/dns-target-not-allowed], at: [/metadata/annotations/external-dns.kubernetes.io~1target]}
    - {name: an address excuses no name, metadata: {annotations: {external-dns.kubernetes.io/target: lb.example.org}}, spec: *internal, deny: [ingress/dns-target-not-allowed], at: [/metadata/annotations/external-dns.kubernetes.io~1target]}

- kind: DestinationRule
  policy:
    rules: [{name: local, destinationRule: {allowedExportTo: [.]}}]
    exceptions: [{name: shared, reason: All use it., rules: [local], values: {hosts: [git.example.com], strings: ["*"]}}]
  cases:
    - {name: the excepted host is exported, spec: {host: git.example.com}}
    - {name: another host is not exported, spec: {host: pay.example.com}, deny: [destinationrule/export-not-allowed], at: [/spec]}
    - {name: nor is a wildcard around it, spec: {host: "*.example.com"}, deny: [destinationrule/export-not-allowed], at: [/spec]}

- kind: DestinationRule
  policy:
    rules: [{name: mesh, mutate: add, destinationRule: {requireTLS: all, forbidInsecureSkipVerify: true}}]
    exceptions: [{name: metrics, reason: It has no TLS., rules: [mesh], values: {ports: [9090]}}]
  cases:
    - {name: no tls on the excepted port, spec: {trafficPolicy: {tls: {mode: SIMPLE}, portLevelSettings: [{port: {number: 9090}}]}}}
    - {name: no tls on another port, spec: {trafficPolicy: {tls: {mode: SIMPLE}, portLevelSettings: [{port: {number: 80}}]}}, deny: [destinationrule/tls-missing], at: [/spec/trafficPolicy/portLevelSettings/0]}
    - {name: no verification on every port, spec: {trafficPolicy: {tls: {mode: SIMPLE, insecureSkipVerify: true}}}, deny: [destinationrule/insecure-skip-verify], at: [/spec/trafficPolicy/tls/insecureSkipVerify]}
    - {name: no repair puts TLS on the excepted port, spec: {host: reviews}, deny: [destinationrule/tls-missing], at: [/spec]}

- kind: NetworkPolicy
  policy:
    rules: [{name: apart, mutate: add, networkPolicy: {egress: {forbiddenCIDRs: [10.9.0.0/24]}}}]
    exceptions: [{name: git, reason: It clones., rules: [apart], values: {cidrs: [10.9.0.0/25]}}]
  cases:
    - name: a repair closes only what the exception leaves
      spec: {egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}
      repaired: {/spec/egress/0/to/0/ipBlock/except: [10.9.0.128/25]}

- kind: Ingress
  policy:
    rules: [{name: edge, ingress: {allowedClasses: [internal], allowedSourceCIDRs: [10.0.0.0/8]}, match: {namespaces: [team-a]}}]
    exceptions:
      - {name: www, reason: It has a class of its own., rules: [edge], values: {hosts: [www.example.com], strings: [nginx]}}
      - {name: shop, reason: So has this., rules: [edge], values: {hosts: [shop.example.com], strings: [nginx]}}
  cases:
    - {name: an exception for a class opens no source, spec: {ingressClassName: nginx, rules: [{host: www.example.com}]}, deny: [ingress/source-not-allowed], at: [/metadata]}
    - name: two exceptions cover the hosts of a class between them
      metadata: &listed {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8}}
      spec: {ingressClassName: nginx, rules: [{host: www.example.com}, {host: shop.example.com}]}
    - {name: and no third host, metadata: *listed, spec: {ingressClassName: nginx, rules: [{host: www.example.com}, {host: pay.example.com}]}, deny: [ingress/class-not-allowed], at: [/spec/ingressClassName]}

- kind: Ingress
  policy:
    rules: [{name: dns, ingress: {allowedDNSTargets: [lb.example.com]}}]
    exceptions: [{name: old, reason: They are ours., rules: [dns], values: {hosts: [old.example.org], cidrs: [192.0.2.1]}}]
  cases:
    - {name: one exception lists a name and an address as targets, metadata: {annotations: {external-dns.kubernetes.io/target: "192.0.2.1,old.example.org"}}, spec: {rules: [{host: a.example.com}]}}

- kind: Ingress
  policy:
    rules: [{name: office, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}}]
    exceptions: [{name: partner, reason: It calls us., rules: [office], values: {cidrs: [192.0.2.0/24], ports: [443]}}]
  cases:
    - name: nginx listens on port 80 too
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 192.0.2.0/24}}
      spec: {rules: [{host: a.example.com}]}
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1allowlist-source-range]
