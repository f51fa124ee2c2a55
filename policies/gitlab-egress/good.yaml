apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway, namespace: egress-gateway}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 192.0.2.10/32}}]
      ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: internet, namespace: research}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 0.0.0.0/0, except: [192.0.2.10/32]}}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: gitlab, namespace: research}
spec: {host: gitlab.example.com}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: gitlab-entry, namespace: research}
spec: {hosts: [gitlab.example.com], resolution: DNS, ports: [{number: 443, name: tls, protocol: TLS}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: gitlab-route, namespace: research}
spec:
  hosts: [gitlab.example.com]
  tls:
    - match: [{sniHosts: [gitlab.example.com]}]
      route: [{destination: {host: egress.egress-gateway.svc.cluster.local}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-the-gateway, namespace: research}
spec:
  podSelector: {}
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: egress-gateway}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: dns, namespace: sandbox}
spec:
  podSelector: {}
  egress:
    - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}}]
      ports: [{port: 53, protocol: UDP}]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: canary, namespace: sandbox}
spec:
  hosts: [web]
  http: [{route: [{destination: {host: web-canary}}]}]
