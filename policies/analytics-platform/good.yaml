apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  limits: {nodes: 6}
  template:
    metadata:
      labels: {example.com/classification: unclassified, example.com/use: general}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: DoesNotExist}]
      taints:
        - {key: example.com/classification, value: unclassified, effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: gpu}
spec:
  limits: {nodes: 3}
  template:
    metadata:
      labels: {example.com/classification: unclassified, example.com/use: gpu}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: In, values: ["1"]}]
      taints:
        - {key: example.com/classification, value: unclassified, effect: NoSchedule}
        - {key: example.com/use, value: gpu, effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: protected}
spec:
  limits: {nodes: 3}
  template:
    metadata:
      labels: {example.com/classification: protected, example.com/use: general}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: DoesNotExist}]
      taints:
        - {key: example.com/classification, value: protected, effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: protected-gpu}
spec:
  limits: {nodes: 3}
  template:
    metadata:
      labels: {example.com/classification: protected, example.com/use: gpu}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: In, values: ["1"]}]
      taints:
        - {key: example.com/classification, value: protected, effect: NoSchedule}
        - {key: example.com/use, value: gpu, effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: protected-big-gpu}
spec:
  limits: {nodes: 1}
  template:
    metadata:
      labels: {example.com/classification: protected, example.com/use: gpu}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: In, values: ["4"]}]
      taints:
        - {key: example.com/classification, value: protected, effect: NoSchedule}
        - {key: example.com/use, value: gpu, effect: NoSchedule}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: portal
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.1
    nginx.ingress.kubernetes.io/allowlist-source-range: 198.51.100.0/25
spec: {ingressClassName: nginx-general, rules: [{host: portal.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: vault
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.4
    nginx.ingress.kubernetes.io/allowlist-source-range: 10.2.0.0/16
spec: {ingressClassName: nginx-protected, rules: [{host: vault.protected.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: notebooks
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.2
spec: {ingressClassName: istio-kubeflow, rules: [{host: notebooks.dev.example.com}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: dashboards, namespace: research}
spec: {gateways: [istio-system/general], hosts: [dashboards.dev.example.com]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: records, namespace: protected-health}
spec: {gateways: [istio-system/protected], hosts: [records.protected.dev.example.com]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: inside-the-mesh, namespace: research}
spec: {gateways: [mesh], hosts: [reviews]}
---
apiVersion: v1
kind: Pod
metadata: {name: unclassified-notebook, namespace: research}
spec:
  containers: [{name: main, image: registry.example.com/notebook}]
  tolerations: [{key: example.com/classification, value: unclassified}]
---
apiVersion: v1
kind: Pod
metadata: {name: protected-notebook, namespace: protected-health}
spec:
  containers: [{name: main, image: registry.example.com/notebook}]
  tolerations: [{key: example.com/classification, value: protected}]
