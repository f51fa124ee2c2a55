# What a Service lets in.
- kind: Service
  apiVersion: v1
  policy:
    covers: [services]
    rules: [{name: office, hosts: {allowed: ["*.example.com"]}, ingress: {allowedSourceCIDRs: [198.51.100.0/24], allowedDNSTargets: ["*.example.com"]}}]
    exceptions: [{name: web, reason: It is public., rules: [office], values: {cidrs: [0.0.0.0/0, "::/0"], ports: [443]}}, {name: www, reason: It is public., rules: [office], values: {hosts: [www.example.com]}}]
  cases:
    - {name: the excepted DNS name, metadata: {annotations: {external-dns.kubernetes.io/hostname: www.example.com}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
    - {name: an internal name excuses no balancer, metadata: {annotations: {external-dns.kubernetes.io/internal-hostname: www.example.com}}, spec: {type: LoadBalancer, ports: [{port: 80}]}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: the excepted port, spec: {type: LoadBalancer, ports: [{port: 443}]}}
    - {name: the same number over UDP, spec: {type: LoadBalancer, ports: [{port: 443, protocol: UDP}]}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: a wider range, spec: &wide {type: LoadBalancer, ports: &ports [{port: 5432}], loadBalancerSourceRanges: [" 198.51.100.0/23 "]}, deny: [ingress/source-not-allowed], mentions: [198.51.101.0/24], at: [/spec/loadBalancerSourceRanges]}
    - {name: a range that is no CIDR, spec: {<<: *wide, loadBalancerSourceRanges: [office]}, deny: [object/malformed], at: [/spec/loadBalancerSourceRanges/0]}
    - {name: an empty field leaves it to the annotation, metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "198.51.100.0/25, 8.8.8.0/24"}}, spec: {<<: *wide, loadBalancerSourceRanges: []}, deny: [ingress/source-not-allowed], mentions: [8.8.8.0/24], at: [/metadata/annotations/service.beta.kubernetes.io~1load-balancer-source-ranges]}
    - {name: Azure adds ranges, metadata: {annotations: {service.beta.kubernetes.io/azure-allowed-ip-ranges: 8.8.8.0/24}}, spec: &closed {<<: *wide, loadBalancerSourceRanges: [198.51.100.0/25]}, deny: [ingress/source-not-allowed], at: [/metadata/annotations/service.beta.kubernetes.io~1azure-allowed-ip-ranges]}
    - {name: Azure adds service tags, metadata: {annotations: {service.beta.kubernetes.io/azure-allowed-service-tags: Internet}}, spec: *closed, deny: [ingress/source-not-allowed], at: [/metadata/annotations/service.beta.kubernetes.io~1azure-allowed-service-tags]}
    - {name: Azure drops its rule, metadata: {annotations: {service.beta.kubernetes.io/azure-disable-load-balancer-nsg-rule: "true"}}, spec: *closed, deny: [ingress/source-not-allowed], at: [/metadata/annotations/service.beta.kubernetes.io~1azure-disable-load-balancer-nsg-rule]}
    - {name: AWS adds a prefix list, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-security-group-prefix-lists: pl-1}}, spec: *closed, deny: [ingress/source-not-allowed], at: [/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-security-group-prefix-lists]}
    - {name: AWS adds a group, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-extra-security-groups: sg-1}}, spec: *closed, deny: [ingress/source-not-allowed], at: [/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-extra-security-groups]}
    - {name: AWS drops its group, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-disable-nlb-sg: "true"}}, spec: *closed, deny: [ingress/source-not-allowed], at: [/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-disable-nlb-sg]}
    - {name: AWS keeps its group, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-disable-nlb-sg: "false"}}, spec: *closed}
    - {name: a ClusterIP with a balancer, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-type: external, service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip}}, spec: {ports: *ports}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: no target type makes no balancer, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-type: external}}, spec: {ports: *ports}}
    - {name: ranges do not hold for a node port, spec: {<<: *closed, type: NodePort}, deny: [ingress/source-not-allowed], at: [/spec/type]}
    - {name: nor for an external address, spec: {<<: *closed, externalIPs: [192.0.2.1]}, deny: [ingress/source-not-allowed], at: [/spec/externalIPs]}
    - {name: an ExternalName, spec: &alias {type: ExternalName, externalName: db.example.org}}
    - {name: an ExternalName with a DNS name, metadata: {annotations: {external-dns.kubernetes.io/hostname: db.example.com}}, spec: *alias, deny: [ingress/dns-target-not-allowed], at: [/spec/externalName]}
    - {name: an internal DNS name, metadata: {annotations: {external-dns.alpha.kubernetes.io/internal-hostname: db.example.org, external-dns.kubernetes.io/internal-hostname: db.example.com}}, spec: {ports: *ports}, deny: [host/not-allowed], at: [/metadata/annotations/external-dns.alpha.kubernetes.io~1internal-hostname]}
    - {name: a stored range narrows, old: {spec: *wide}, spec: {<<: *wide, loadBalancerSourceRanges: [198.51.101.0/25]}, warn: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range widens, old: {spec: *wide}, spec: {<<: *wide, loadBalancerSourceRanges: [198.51.96.0/21]}, deny: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range gains a DNS name, old: {spec: *wide}, metadata: &named {annotations: {external-dns.kubernetes.io/hostname: db.example.com}}, spec: *wide, deny: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range loses its DNS name, old: {metadata: *named, spec: *wide}, spec: *wide, warn: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range goes public, old: {metadata: &azure {annotations: {service.beta.kubernetes.io/azure-load-balancer-internal: "true"}}, spec: *wide}, spec: *wide, deny: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range goes internal, old: {spec: *wide}, metadata: *azure, spec: *wide, warn: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range gains an address, old: {metadata: {annotations: {metallb.io/loadBalancerIPs: 192.0.2.1}}, spec: *wide}, metadata: {annotations: {metallb.io/loadBalancerIPs: "192.0.2.1, 192.0.2.2"}}, spec: *wide, deny: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range keeps its addresses, old: {metadata: &addresses {annotations: {service.beta.kubernetes.io/aws-load-balancer-eip-allocations: a, service.beta.kubernetes.io/azure-load-balancer-ipv4: a, service.beta.kubernetes.io/azure-load-balancer-ipv6: a, service.beta.kubernetes.io/azure-pip-name: a, networking.gke.io/load-balancer-ip-addresses: a, lbipam.cilium.io/ips: a, metallb.universe.tf/loadBalancerIPs: a}}, spec: *wide}, metadata: {<<: *addresses, labels: {a: b}}, spec: *wide, warn: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored range gains IPv6, old: {spec: *wide}, spec: {<<: *wide, ipFamilies: [IPv4, IPv6]}, deny: [ingress/source-not-allowed], at: [/spec/loadBalancerSourceRanges]}
    - {name: a stored node port stays, old: {spec: &node {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}, metadata: {labels: {a: b}}, spec: *node, warn: [ingress/source-not-allowed], at: [/spec/type]}
    - {name: a stored node port becomes a balancer, old: {spec: *node}, spec: {<<: *node, type: LoadBalancer}, deny: [ingress/source-not-allowed], at: [/spec]}
    - {name: a stored external address gains another, old: {spec: {ports: *ports, externalIPs: [192.0.2.1]}}, spec: {ports: *ports, externalIPs: [192.0.2.1, 192.0.2.2]}, deny: [ingress/source-not-allowed], at: [/spec/externalIPs]}
    - {name: a solver from another user, metadata: {labels: &solver {acme.cert-manager.io/http01-solver: "true"}}, spec: {type: NodePort, selector: *solver, ports: [{port: 8089}]}, deny: [ingress/source-not-allowed], at: [/spec/type]}
    - {name: a solver for other pods, user: "system:serviceaccount:cert-manager:cert-manager", metadata: {labels: *solver}, spec: {type: NodePort, selector: {app: db}, ports: [{port: 8089}]}, deny: [ingress/source-not-allowed], at: [/spec/type]}

- kind: Service
  apiVersion: v1
  policy:
    rules: [{name: types, service: {allowedTypes: [ClusterIP, LoadBalancer], allowedExternalIPs: [192.0.2.0/28]}, ingress: {allowedSourceCIDRs: []}}]
    exceptions: [{name: old, reason: It has no balancer., rules: [types], match: {namespaces: [legacy]}, values: {strings: [NodePort]}}]
  cases:
    - {name: the ingress block needs covers, spec: &balancer {type: LoadBalancer, ports: *ports}}
    - {name: an allowed external address, spec: {ports: *ports, externalIPs: [192.0.2.1]}}
    - {name: an external address with a leading zero, spec: {ports: *ports, externalIPs: [192.0.2.01]}, deny: [object/malformed], at: [/spec/externalIPs/0]}
    - {name: the excepted type, metadata: {namespace: legacy}, spec: *node}
    - {name: another type than the excepted one, metadata: {namespace: legacy}, spec: *alias, deny: [service/type-not-allowed], at: [/spec/type]}
    - {name: a stored type stays, old: {spec: *node}, metadata: {labels: {a: b}}, spec: *node, warn: [service/type-not-allowed], at: [/spec/type]}

# Internal balancers.
- kind: Service
  apiVersion: v1
  policy:
    rules: [{name: private, service: {requireInternal: aws}}]
  cases:
    - {name: a node port has no balancer, spec: *node}
    - {name: both of the annotations, metadata: &both {annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internal, service.beta.kubernetes.io/aws-load-balancer-internal: "true"}}, spec: *balancer}
    - {name: the cloud provider ignores the scheme, metadata: &scheme {annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internal}}, spec: *balancer, deny: [service/not-internal], at: [/spec/type]}
    - {name: Auto Mode ignores the older annotation, metadata: &older {annotations: {service.beta.kubernetes.io/aws-load-balancer-internal: "true"}}, spec: {<<: *balancer, loadBalancerClass: eks.amazonaws.com/nlb}, deny: [service/not-internal], at: [/spec/type]}
    - {name: the controller takes the scheme, metadata: *scheme, spec: &nlb {<<: *balancer, loadBalancerClass: service.k8s.aws/nlb}}
    - {name: or the older annotation, metadata: *older, spec: *nlb}
    - {name: the scheme beats the older annotation, metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing, service.beta.kubernetes.io/aws-load-balancer-internal: "true"}}, spec: *nlb, deny: [service/not-internal], at: [/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-scheme]}
    - {name: a stored scheme turns public, old: {metadata: *scheme, spec: *balancer}, metadata: &public {annotations: {service.beta.kubernetes.io/aws-load-balancer-scheme: internet-facing}}, spec: *balancer, deny: [service/not-internal], at: [/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-scheme]}
    - {name: a default scheme turns public, old: {spec: *nlb}, metadata: *public, spec: *nlb, deny: [service/not-internal], at: [/metadata/annotations/service.beta.kubernetes.io~1aws-load-balancer-scheme]}
    - {name: the older annotation goes, old: {metadata: *older, spec: *balancer}, spec: *balancer, deny: [service/not-internal], at: [/spec/type]}
    - {name: one of the two arrives, old: {metadata: *public, spec: *balancer}, metadata: *scheme, spec: *balancer, warn: [service/not-internal], at: [/spec/type]}
    - {name: an unknown class, metadata: *both, spec: {<<: *balancer, loadBalancerClass: example.com/lb}, deny: [service/not-internal], at: [/spec/loadBalancerClass]}

- kind: Service
  apiVersion: v1
  policy:
    rules: [{name: private, mutate: add, service: {requireInternal: gcp}}]
  cases:
    - {name: a new GCP balancer, spec: *balancer, repaired: {/metadata/annotations/networking.gke.io~1load-balancer-type: Internal}}
    - {name: the older name, metadata: &google {annotations: {cloud.google.com/load-balancer-type: internal}}, spec: *balancer}
    - {name: the newer name wins, metadata: {annotations: {networking.gke.io/load-balancer-type: External, cloud.google.com/load-balancer-type: Internal}}, spec: *balancer, deny: [service/not-internal], at: [/metadata/annotations/networking.gke.io~1load-balancer-type]}
    - {name: the internal class, spec: {<<: *balancer, loadBalancerClass: networking.gke.io/l4-regional-internal}}
    - {name: the class wins, metadata: *google, spec: {<<: *balancer, loadBalancerClass: networking.gke.io/l4-regional-external}, deny: [service/not-internal], at: [/spec/loadBalancerClass]}
    - {name: the stored annotation is restored, old: {metadata: *google, spec: *balancer}, spec: *balancer, repaired: {/metadata/annotations/cloud.google.com~1load-balancer-type: internal}}
    - {name: a ClusterIP becomes a balancer, old: {spec: {ports: *ports}}, spec: *balancer, deny: [service/not-internal], at: [/spec/type]}

- kind: Service
  apiVersion: v1
  policy:
    rules: [{name: private, service: {requireInternal: azure}}]
  cases:
    - {name: Azure is told otherwise, metadata: {annotations: {service.beta.kubernetes.io/azure-load-balancer-internal: "false"}}, spec: *balancer, deny: [service/not-internal], at: [/metadata/annotations/service.beta.kubernetes.io~1azure-load-balancer-internal]}
