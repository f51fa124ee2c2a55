apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: unmentioned-gpus}
spec:
  limits: {nodes: 6}
  template:
    metadata:
      labels: {example.com/classification: unclassified, example.com/use: general}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: []
      taints:
        - {key: example.com/classification, value: unclassified, effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: seven-nodes}
spec:
  limits: {nodes: 7}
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
metadata: {name: four-gpu-nodes}
spec:
  limits: {nodes: 4}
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
metadata: {name: untainted}
spec:
  limits: {nodes: 3}
  template:
    metadata:
      labels: {example.com/classification: protected, example.com/use: general}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: DoesNotExist}]
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: two-big-gpu-nodes}
spec:
  limits: {nodes: 2}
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
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: secret}
spec:
  limits: {nodes: 1}
  template:
    metadata:
      labels: {example.com/classification: secret, example.com/use: general}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: DoesNotExist}]
      taints:
        - {key: example.com/classification, value: secret, effect: NoSchedule}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: general-on-protected
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.4
    nginx.ingress.kubernetes.io/allowlist-source-range: 198.51.100.0/25
spec: {ingressClassName: nginx-general, rules: [{host: a.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: kubeflow-on-general
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.1
spec: {ingressClassName: istio-kubeflow, rules: [{host: a.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: authenticated-on-general
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.1
spec: {ingressClassName: istio-authenticated, rules: [{host: a.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: plain-site-in-protected
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.4
    nginx.ingress.kubernetes.io/allowlist-source-range: 198.51.100.0/25
spec: {ingressClassName: nginx-protected, rules: [{host: a.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: protected-site-in-general
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.1
    nginx.ingress.kubernetes.io/allowlist-source-range: 198.51.100.0/25
spec: {ingressClassName: nginx-general, rules: [{host: a.protected.dev.example.com}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: open-to-all
  namespace: research
  annotations:
    external-dns.alpha.kubernetes.io/target: 10.1.254.1
spec: {ingressClassName: nginx-general, rules: [{host: a.dev.example.com}]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: protected-host-from-outside, namespace: research}
spec: {gateways: [istio-system/general], hosts: [records.protected.dev.example.com]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: protected-host-from-inside, namespace: protected-health}
spec: {gateways: [istio-system/general], hosts: [records.protected.dev.example.com]}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: every-host, namespace: research}
spec: {gateways: [istio-system/general], hosts: ["*"]}
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: own-gateway, namespace: research}
spec:
  selector: {istio: general}
  servers: [{hosts: [a.dev.example.com], port: {name: https, number: 443, protocol: HTTPS}, tls: {mode: SIMPLE}}]
---
apiVersion: v1
kind: Pod
metadata: {name: protected-toleration, namespace: research}
spec:
  containers: [{name: main, image: registry.example.com/notebook}]
  tolerations: [{key: example.com/classification, value: protected}]
---
apiVersion: v1
kind: Pod
metadata: {name: every-toleration, namespace: research}
spec:
  containers: [{name: main, image: registry.example.com/notebook}]
  tolerations: [{operator: Exists}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: any-classification, namespace: research}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{name: main, image: registry.example.com/report}]
          tolerations: [{key: example.com/classification, operator: Exists}]
