- kind: NodePool
  policy:
    rules: [{name: small, nodePool: {requirements: {example.com/cards: {min: 1, max: 4}}}}]
  cases:
    - {name: two bounds, node: {requirements: [&above {key: example.com/cards, operator: Gt, values: ["0"]}, &below {key: example.com/cards, operator: Lt, values: ["5"]}]}}
    - {name: NotIn beside bounds lets the label be absent, node: {requirements: [*above, *below, {key: example.com/cards, operator: NotIn, values: ["2"]}]}, deny: [nodepool/requirement-not-allowed], at: [/spec/template/spec/requirements/0]}

- kind: NodePool
  policy:
    rules: [{name: size, nodePool: {maxLimits: {nodes: 10}}}]
  cases:
    - {name: replicas within the node limit, spec: {replicas: 10}}
    - {name: replicas past the node limit, spec: {replicas: 11}, deny: [nodepool/limit-exceeded], at: [/spec/replicas]}
    - {name: a node limit holds the replicas down, spec: {replicas: 11, limits: {nodes: 10}}}

- kind: NodePool
  policy:
    rules: [{name: general, mutate: add, nodePool: {requirements: {kubernetes.io/arch: [amd64], karpenter.sh/capacity-type: [spot]}}}]
  cases:
    - name: a pinned family gets no architecture
      node: {requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m7g]}]}
      repaired: {/spec/template/spec/requirements/1/key: karpenter.sh/capacity-type}
      deny: [nodepool/requirement-not-allowed]
      at: [/spec/template/spec/requirements]
    - name: nor does one in Auto Mode
      node: {requirements: [{key: eks.amazonaws.com/instance-family, operator: In, values: [m7g]}, &spot {key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}
      deny: [nodepool/requirement-not-allowed]
      at: [/spec/template/spec/requirements]
    - name: a pool that only leaves a type out is repaired
      node: {requirements: [{key: beta.kubernetes.io/instance-type, operator: NotIn, values: [t2.nano]}, *spot]}
      repaired: {/spec/template/spec/requirements/2/key: kubernetes.io/arch}

- kind: NodePool
  policy:
    rules: [{name: place, nodePool: {requirements: {kubernetes.io/os: [linux], topology.kubernetes.io/region: [a], topology.kubernetes.io/zone: [a1]}}}]
  cases:
    - name: legacy keys stand for today's
      node:
        requirements:
          - {key: beta.kubernetes.io/os, operator: In, values: [linux]}
          - {key: failure-domain.beta.kubernetes.io/region, operator: In, values: [a]}
          - {key: failure-domain.beta.kubernetes.io/zone, operator: In, values: [a1, a2]}
          - {key: topology.ebs.csi.aws.com/zone, operator: In, values: [a1, a3]}
    - name: a legacy key beside today's
      node:
        requirements:
          - {key: kubernetes.io/os, operator: In, values: [linux, windows]}
          - {key: topology.kubernetes.io/region, operator: In, values: [a]}
          - {key: topology.kubernetes.io/zone, operator: In, values: [a1]}
          - {key: beta.kubernetes.io/arch, operator: Exists}
      deny: [nodepool/requirement-not-allowed]
      at: [/spec/template/spec/requirements/0]
