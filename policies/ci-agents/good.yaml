apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: linux}
spec:
  disruption: {consolidateAfter: 1m}
  template:
    metadata:
      labels: {jenkins: ci.example.com, role: jenkins-agents}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: kubernetes.io/os, operator: In, values: [linux]}
      taints:
        - {key: ci.example.com/agents, value: "true", effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: bom}
spec:
  disruption: {consolidateAfter: 60s}
  template:
    metadata:
      labels: {jenkins: ci.example.com, role: jenkins-agents-bom}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: kubernetes.io/os, operator: In, values: [linux]}
      taints:
        - {key: ci.example.com/agents, value: "true", effect: NoSchedule}
        - {key: ci.example.com/bom, value: "true", effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows-2019}
spec:
  disruption: {consolidateAfter: 30m}
  template:
    metadata:
      labels: {jenkins: ci.example.com, role: jenkins-agents}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: kubernetes.io/os, operator: In, values: [windows]}
        - {key: node.kubernetes.io/windows-build, operator: In, values: [10.0.17763]}
      taints:
        - {key: ci.example.com/agents, value: "true", effect: NoSchedule}
        - {key: ci.example.com/windows-2019, value: "true", effect: NoSchedule}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: windows-2022}
spec:
  disruption: {consolidateAfter: 30m}
  template:
    metadata:
      labels: {jenkins: ci.example.com, role: jenkins-agents}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: kubernetes.io/os, operator: In, values: [windows]}
        - {key: node.kubernetes.io/windows-build, operator: In, values: [10.0.20348]}
      taints:
        - {key: ci.example.com/agents, value: "true", effect: NoSchedule}
        - {key: ci.example.com/windows-2022, value: "true", effect: NoSchedule}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: mirrors, namespace: agents}
spec:
  podSelector: {}
  egress:
    - to: [{ipBlock: {cidr: 203.0.113.20/31}}]
      ports: [{port: 443}]
