# yaml-language-server: $schema=../policy.schema.json
version: 1
covers: [gatewayAPI, services]

networks:
  office: 198.51.100.0/24

rules:
  - name: tenant-sites
    exclude: &platform {namespaces: [infra]}
    hosts: {allowed: ["*.${namespace}.example.com"], unique: true}
    ingress:
      allowedClasses: []
      allowedGateways: [infra/office/https, infra/public/https]

  - name: office-by-default
    exclude: {namespaces: [infra, public-*]}
    ingress: {allowedGateways: [infra/office]}

  - name: tenant-services
    exclude: *platform
    service: {allowedTypes: [ClusterIP], allowedExternalIPs: []}

  - name: platform-gateways
    match: *platform
    mutate: add
    hosts: {allowed: ["**.example.com"]}
    ingress: {allowedClasses: [envoy], requireTLS: true, allowedSourceCIDRs: [office]}
    certManager: {allowedClusterIssuers: [letsencrypt], requireIssuer: true}

exceptions:
  - name: public-gateway
    reason: The public Gateway, and the Service that its controller makes, face the internet.
    rules: [platform-gateways]
    match: {namespaces: [infra], names: [public, public-*]}
    values: {cidrs: [0.0.0.0/0, "::/0"], ports: [443]}
