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
