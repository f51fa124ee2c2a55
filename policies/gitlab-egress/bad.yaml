apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: direct, namespace: research}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.0/24}}]
      ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway-elsewhere, namespace: egress-gateway}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.10/31}}]
      ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: every-port, namespace: egress-gateway}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.10/32}}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: unlabelled, namespace: sandbox}
spec: {host: gitlab.example.com}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: wildcard, namespace: research}
spec: {host: "*.example.com"}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: legacy, namespace: legacy}
spec: {host: gitlab.example.com}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: entry-by-name, namespace: sandbox}
spec: {hosts: [gitlab.example.com], resolution: DNS, ports: [{number: 443, name: tls, protocol: TLS}]}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: entry-by-address, namespace: sandbox}
spec:
  hosts: [api.example.org]
  resolution: STATIC
  endpoints: [{address: 192.0.2.10}]
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: entry-to-the-gateway, namespace: sandbox}
spec:
  hosts: [api.example.org]
  resolution: DNS
  endpoints: [{address: egress.egress-gateway.svc.cluster.local}]
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: route-for-gitlab, namespace: sandbox}
spec: {hosts: [gitlab.example.com], gateways: [mesh, egress-gateway/egress]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: route-to-the-gateway, namespace: sandbox}
spec:
  hosts: [api.example.org]
  tls:
    - match: [{sniHosts: [api.example.org]}]
      route: [{destination: {host: egress.egress-gateway.svc.cluster.local}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-the-gateway, namespace: sandbox}
spec:
  podSelector: {}
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: egress-gateway}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-every-namespace, namespace: sandbox}
spec:
  podSelector: {}
  egress:
    - to: [{namespaceSelector: {}, podSelector: {matchLabels: {istio: egressgateway}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-the-pod-range, namespace: sandbox}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 0.0.0.0/0, except: [192.0.2.10/32]}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: open}
