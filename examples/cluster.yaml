# A small cluster for `fleetgate reach`. The shop denies by default, and nobody has written a policy for the legacy namespace.
apiVersion: v1
kind: NamespaceList
items:
  - metadata: {name: shop}
  - metadata: {name: legacy}
---
apiVersion: apps/v1
kind: DeploymentList
items:
  - metadata: {name: api, namespace: shop}
    spec: {template: {metadata: {labels: {app: api}}}}
  - metadata: {name: web, namespace: shop}
    spec: {template: {metadata: {labels: {app: web}}}}
  - metadata: {name: billing, namespace: legacy}
    spec: {template: {metadata: {labels: {app: billing}}}}
  - metadata: {name: reports, namespace: legacy}
    spec: {template: {metadata: {labels: {app: reports}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: default-deny, namespace: shop}
spec: {podSelector: {}, policyTypes: [Egress]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: db, namespace: shop}
spec:
  podSelector: {matchLabels: {app: api}}
  policyTypes: [Egress]
  egress:
    - to: [{ipBlock: {cidr: 10.1.2.0/24}}]
      ports: [{port: 5432}]
