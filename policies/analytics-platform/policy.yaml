# yaml-language-server: $schema=../policy.schema.json
version: 1

networks:
  authorised: [198.51.100.0/24, vnet]
clusters:
  dev:
    vars: {dnsZone: dev.example.com}
    networks:
      {vnet: 10.0.0.0/14, general: 10.1.254.1, kubeflow: 10.1.254.2, authenticated: 10.1.254.3, protected: 10.1.254.4}
  prod:
    vars: {dnsZone: example.com}
    networks:
      {vnet: 10.4.0.0/14, general: 10.5.254.1, kubeflow: 10.5.254.2, authenticated: 10.5.254.3, protected: 10.5.254.4}
nginxClasses: [nginx-general, nginx-protected]

rules:
  - name: every-pool
    nodePool:
      requiredNodeLabels: {example.com/classification: [unclassified, protected]}

  - name: no-unmentioned-gpus
    exclude:
      nodeSelector: &has-gpus
        matchExpressions: [&gpus {key: karpenter.k8s.aws/instance-gpu-count, operator: Exists}]
    nodePool:
      requirements: {karpenter.k8s.aws/instance-gpu-count: absent}
      requiredNodeLabels: {example.com/use: general}

  - name: gpu-pools
    match: {nodeSelector: *has-gpus}
    nodePool:
      requiredTaints: [{key: example.com/use, value: gpu, effect: NoSchedule}]
      requiredNodeLabels: {example.com/use: gpu}
      maxLimits: {nodes: 3}
      maxReplicas: 3

  - name: unclassified-pools
    match:
      nodeSelector: {matchLabels: {example.com/classification: unclassified}}
    nodePool:
      requiredTaints: [{key: example.com/classification, value: unclassified, effect: NoSchedule}]
      maxLimits: {nodes: 6}
      maxReplicas: 6

  - name: protected-pools
    match:
      nodeSelector: {matchLabels: {example.com/classification: protected}}
    nodePool:
      requiredTaints: [{key: example.com/classification, value: protected, effect: NoSchedule}]
      maxLimits: {nodes: 3}
      maxReplicas: 3

  - name: protected-four-gpu-pools
    match:
      nodeSelector:
        matchLabels: {example.com/classification: protected}
        matchExpressions: [*gpus, {key: karpenter.k8s.aws/instance-gpu-count, operator: NotIn, values: [1, 2, 3]}]
    nodePool: {maxLimits: {nodes: 1}, maxReplicas: 1}

  - name: sites
    hosts: {allowed: ["*.${dnsZone}", "*.protected.${dnsZone}"]}
    ingress: {allowedClasses: [nginx-general, istio-kubeflow, istio-authenticated, nginx-protected]}

  - {name: general-address, match: {ingressClasses: [nginx-general]}, ingress: {allowedDNSTargets: [general]}}
  - {name: kubeflow-address, match: {ingressClasses: [istio-kubeflow]}, ingress: {allowedDNSTargets: [kubeflow]}}
  - name: authenticated-address
    match: {ingressClasses: [istio-authenticated]}
    ingress: {allowedDNSTargets: [authenticated]}

  - name: protected-address
    match: {ingressClasses: [nginx-protected]}
    ingress: {allowedDNSTargets: [protected]}
    hosts: {allowed: ["*.protected.${dnsZone}"]}

  - name: protected-sites-stay-protected
    exclude: {ingressClasses: [nginx-protected]}
    hosts: {forbidden: ["*.protected.${dnsZone}"]}

  - name: authorised-sources
    match: {ingressClasses: ["nginx-*"]}
    ingress: {allowedSourceCIDRs: [authorised]}
