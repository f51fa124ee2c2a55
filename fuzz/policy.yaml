# Turns on every check and repair, for the fuzzers and the growth search.
version: 1
covers: [gatewayAPI, services, istio, traefik, openshift, certificates, cilium, calico, adminNetworkPolicy, eks]
networks: {vpc: [10.0.0.0/8, "2001:db8::/32"]}
rules:
  - name: network
    mutate: add
    networkPolicy:
      ingress: &side
        allowedCIDRs: [vpc, {cidrs: [0.0.0.0/0], ports: [53/UDP]}]
        forbiddenCIDRs: [10.0.1.1, {cidrs: [10.1.0.0/16], ports: [80]}]
        allowedPorts: [1-1024, 53/UDP]
        forbiddenPorts: [22]
        allowedPortNames: [http]
        forbidAllNamespaces: true
        requireIsolation: true
      egress: {<<: *side, allowedDomains: ["*.example.com"]}
  - name: sites
    mutate: overwrite
    match:
      kinds:
        - Ingress
        - Certificate.cert-manager.io
        - Gateway.gateway.networking.k8s.io
        - Gateway.networking.istio.io
        - ListenerSet.gateway.networking.k8s.io
        - HTTPRoute.gateway.networking.k8s.io
        - GRPCRoute.gateway.networking.k8s.io
        - TLSRoute.gateway.networking.k8s.io
        - TCPRoute.gateway.networking.k8s.io
        - UDPRoute.gateway.networking.k8s.io
        - Service.core
        - IngressRoute.traefik.io
        - IngressRouteTCP.traefik.io
        - Route.route.openshift.io
        - VirtualService.networking.istio.io
        - ServiceEntry.networking.istio.io
    hosts: {allowed: ["**.${namespace}.example.com"], forbidden: [admin.example.com], forbidWildcards: true}
    certManager: {allowedClusterIssuers: [public], requireIssuer: true}
    ingress:
      allowedClasses: [nginx]
      requireTLS: true
      allowedSourceCIDRs: [vpc]
      allowedGateways: [infra/public/https, "${namespace}/own*"]
      allowedDNSTargets: [vpc, "*.example.com"]
  - name: services
    mutate: add
    service: {allowedTypes: [ClusterIP], allowedExternalIPs: [vpc], requireInternal: aws}
  - name: pools
    mutate: overwrite
    exclude: {nodeSelector: {matchLabels: {role: system}}}
    nodePool:
      requiredTaints: [{key: agents, value: "true", effect: NoSchedule}]
      requiredNodeLabels: {team: ci}
      requirements: {kubernetes.io/arch: [amd64], cpu: {min: 2, max: 8}, gpu: absent}
      maxLimits: {cpu: 100, memory: 1Ti}
      maxReplicas: 3
      consolidateAfter: {min: 1m}
      expireAfter: {max: 720h}
      allowedNodeClasses: ["default*"]
  - name: mesh
    mutate: add
    destinationRule:
      allowedHosts: ["**.svc.cluster.local"]
      forbiddenHosts: ["*.kube-system.svc.cluster.local"]
      allowedTLSModes: [ISTIO_MUTUAL]
      requireTLS: all
      forbidInsecureSkipVerify: true
      allowedExportTo: ["."]
  - name: metadata
    mode: warn
    mutate: overwrite
    labels: {required: {app: "${name}"}, forbidden: ["tmp*"]}
    annotations: {required: {owner: {pattern: "[a-z]+|${name}-[0-9]+", default: nobody}}}
    expressions:
      - {name: named, expression: "size(object.metadata.name) < 20"}
      - {name: same, expression: "oldObject == null || object.spec == oldObject.spec"}
      - name: keys
        expression: "object.metadata.?labels.orValue({}).map(k, k.replace('-', '')).distinct().all(k, k.matches('^[a-z]'))"
exceptions:
  - {name: some, reason: Tests., rules: [network, sites, mesh], values: {cidrs: [8.8.8.8], ports: [443], hosts: [a.example.org]}}
