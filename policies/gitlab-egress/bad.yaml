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
