# yaml-language-server: $schema=../test.schema.json
version: 1
policy: policy.yaml
cluster: public
cases:
  - name: a repaired Ingress is left alone
    object: good.yaml
  - name: an ACME cluster
    object: bad.yaml
    expect:
      mutated: &repairs [issuer/not-allowed, annotation/missing, annotation/value-not-allowed]
      repaired:
        /metadata/annotations:
          cert-manager.io/cluster-issuer: verrazzano-cluster-issuer
          cert-manager.io/common-name: rancher.prod.example.com
          external-dns.alpha.kubernetes.io/target: verrazzano-ingress.prod.example.com
          external-dns.alpha.kubernetes.io/ttl: "60"
          kubernetes.io/tls-acme: "true"
          nginx.ingress.kubernetes.io/auth-realm: example.com auth
          nginx.ingress.kubernetes.io/backend-protocol: HTTPS
          nginx.ingress.kubernetes.io/force-ssl-redirect: "true"
  - name: a private-CA cluster, on an upgrade of Rancher
    cluster: lab
    object: bad.yaml
    stored: good.yaml
    expect:
      mutated: *repairs
      repaired:
        /metadata/annotations/cert-manager.io~1common-name: rancher.lab.example.com
        /metadata/annotations/nginx.ingress.kubernetes.io~1auth-realm: lab.example.com auth
        /metadata/annotations/external-dns.alpha.kubernetes.io~1target: null
