# yaml-language-server: $schema=../policy.schema.json
version: 1

sources:
  - terraform: outputs.json
    networks:
      vpc: vpc_cidrs
      services: external_services
      outbound: outbound_ips
      admins: {output: outbound_ips, keys: [vpn.example.com, trusted.example.com]}

rules:
  - name: every-pool
    nodePool:
      requirements:
        karpenter.sh/capacity-type: [spot]
        kubernetes.io/arch: [amd64]
        kubernetes.io/os: [linux, windows]
      requiredTaints: [{key: ci.example.com/agents, value: "true", effect: NoSchedule}]
      requiredNodeLabels: {jenkins: ci.example.com, role: {}}

  - name: linux
    match:
      nodeSelector: {matchLabels: {kubernetes.io/os: linux}}
    nodePool:
      consolidateAfter: {min: 1m, max: 1m}

  - name: bom
    match:
      nodeSelector: {matchLabels: {role: jenkins-agents-bom}}
    nodePool:
      requiredTaints: [{key: ci.example.com/bom, value: "true", effect: NoSchedule}]

  - name: windows
    match:
      nodeSelector: {matchLabels: {kubernetes.io/os: windows}}
    nodePool:
      requirements: {node.kubernetes.io/windows-build: [10.0.17763, 10.0.20348]}
      consolidateAfter: {min: 30m, max: 30m}

  - name: windows-2019
    match:
      nodeSelector: {matchLabels: {node.kubernetes.io/windows-build: 10.0.17763}}
    nodePool:
      requiredTaints: [{key: ci.example.com/windows-2019, value: "true", effect: NoSchedule}]

  - name: windows-2022
    match:
      nodeSelector: {matchLabels: {node.kubernetes.io/windows-build: 10.0.20348}}
    nodePool:
      requiredTaints: [{key: ci.example.com/windows-2022, value: "true", effect: NoSchedule}]

  - name: traffic
    networkPolicy:
      egress: {allowedCIDRs: [vpc, services]}
      ingress: {allowedCIDRs: [vpc, outbound], forbiddenPorts: [22]}

exceptions:
  - name: admin-ssh
    reason: Administrators maintain agents over SSH.
    rules: [traffic]
    checks: [networkpolicy/port-forbidden]
    values: {cidrs: [admins], ports: [22]}
