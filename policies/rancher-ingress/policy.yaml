# yaml-language-server: $schema=../policy.schema.json
version: 1

vars:
  suffix: example.com
  domain: ${environment}.${suffix}
clusters:
  public: {labels: {certificates: acme}, vars: {environment: prod}}
  lab: {labels: {certificates: private-ca}, vars: {environment: lab}}

rules:
  - name: rancher
    match: &rancher {kinds: [Ingress], namespaces: [cattle-system], names: [rancher]}
    mutate: overwrite
    certManager: {allowedClusterIssuers: [verrazzano-cluster-issuer], requireIssuer: true}
    annotations:
      required:
        kubernetes.io/tls-acme: true
        nginx.ingress.kubernetes.io/backend-protocol: HTTPS
        nginx.ingress.kubernetes.io/force-ssl-redirect: true
        cert-manager.io/common-name: rancher.${domain}

  - name: rancher-with-acme
    match: {<<: *rancher, clusterSelector: {matchLabels: {certificates: acme}}}
    mutate: overwrite
    annotations:
      required:
        nginx.ingress.kubernetes.io/auth-realm: ${suffix} auth
        external-dns.alpha.kubernetes.io/target: verrazzano-ingress.${domain}
        external-dns.alpha.kubernetes.io/ttl: 60

  - name: rancher-with-a-private-ca
    match: {<<: *rancher, clusterSelector: {matchLabels: {certificates: private-ca}}}
    mutate: overwrite
    annotations:
      required:
        nginx.ingress.kubernetes.io/auth-realm: ${domain} auth
