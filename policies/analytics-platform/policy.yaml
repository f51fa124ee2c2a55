# yaml-language-server: $schema=../policy.schema.json
version: 1
covers: [istio]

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
    ingress:
      allowedClasses: [nginx-general, istio-kubeflow, istio-authenticated, nginx-protected]
      allowedGateways: [istio-system/general, istio-system/protected]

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
    match: {kinds: [Ingress]}
    exclude: {ingressClasses: [nginx-protected]}
    hosts: {forbidden: ["*.protected.${dnsZone}"]}

  - name: authorised-sources
    match: {ingressClasses: ["nginx-*"]}
    ingress: {allowedSourceCIDRs: [authorised]}

  - name: general-routes
    match: {kinds: [VirtualService.networking.istio.io]}
    exclude: {namespaces: [&protected protected-*]}
    hosts: {forbidden: ["*.protected.${dnsZone}"]}
    ingress: {allowedGateways: [istio-system/general]}

  - name: protected-routes
    match: {namespaces: [*protected]}
    ingress: {allowedGateways: [istio-system/protected]}

  - name: protected-nodes
    match: {kinds: [Pod.core, Deployment.apps, StatefulSet.apps, DaemonSet.apps, Job.batch, CronJob.batch]}
    exclude: {namespaces: [*protected, kube-system]}
    expressions:
      - name: no-protected-toleration
        message: Only pods in a protected namespace may tolerate example.com/classification=protected.
        # The pod's spec lies deeper in a workload, and deeper still in a CronJob. An empty key or effect matches any.
        expression: >
          [object.spec.?jobTemplate.?spec.orValue(object.spec)].all(workload,
            workload.?template.?spec.orValue(workload).?tolerations.orValue([]).all(t, !(
              t.?key.orValue('') in ['', 'example.com/classification'] &&
              t.?effect.orValue('') in ['', 'NoSchedule'] &&
              (t.?operator.orValue('') == 'Exists' || t.?value.orValue('') == 'protected'))))

exceptions:
  - name: platform-gateways
    reason: The platform's own Gateways serve whole zones. No tenant may add one.
    rules: [sites]
    match: {kinds: [Gateway.networking.istio.io], namespaces: [istio-system]}
