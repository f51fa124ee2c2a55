# Hosts that controllers take from annotations.
- kind: Ingress
  policy:
    rules: [{name: hosts, hosts: {allowed: ["*.example.com"]}}]
  cases:
    - {name: an allowed alias, metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: "b.example.com, c.example.com"}}, spec: &own {rules: [{host: a.example.com}]}}
    - {name: aliases split by a space, metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: login.example.org b.example.com}}, spec: *own, deny: [host/not-allowed], mentions: ['"login.example.org"'], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1server-alias]}
    - {name: a wildcard alias spans dots, metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: "*.example.com"}}, spec: *own, deny: [host/not-allowed], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1server-alias]}
    - {name: external-dns drops a space inside a name, metadata: {annotations: {external-dns.kubernetes.io/hostname: "b.exam ple.com"}}, spec: *own}
    - {name: a common name, metadata: {annotations: {cert-manager.io/common-name: example.org}}, spec: *own, deny: [host/not-allowed], at: [/metadata/annotations/cert-manager.io~1common-name]}
    - {name: other names of a certificate, metadata: {annotations: {cert-manager.io/alt-names: "b.example.com,example.org"}}, spec: *own, deny: [host/not-allowed], at: [/metadata/annotations/cert-manager.io~1alt-names]}
    - {name: an ALB's wildcard needs two stars, spec: {ingressClassName: alb, rules: [{host: "*.example.com"}]}, deny: [host/not-allowed], at: [/spec/rules/0/host]}
    - {name: an ALB by its annotation, metadata: {annotations: {kubernetes.io/ingress.class: alb}}, spec: {rules: [{host: "*.example.com"}]}, deny: [host/not-allowed], at: [/spec/rules/0/host]}
    - name: an ALB condition with a regular expression
      metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: '[{"field": "host-header", "hostHeaderConfig": {"regexValues": ["^.*$"]}}]'}}
      spec: &alb {ingressClassName: alb, rules: [{host: a.example.com, http: &web {paths: [{path: /, pathType: Prefix, backend: {service: {name: web}}}]}}]}
      deny: [host/not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1conditions.web]
    - name: an ALB condition in other capitals
      metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: '[{"Field": "host-header", "HostHeaderConfig": {"Values": ["example.org"]}}]'}}
      spec: *alb
      deny: [host/not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1conditions.web]
    - {name: a condition for no backend, metadata: {annotations: {alb.ingress.kubernetes.io/conditions.other: &foreign '[{"field": "host-header", "hostHeaderConfig": {"values": ["example.org"]}}]'}}, spec: *alb}
    - {name: nginx reads no condition, metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: *foreign}}, spec: {ingressClassName: nginx, rules: [{host: a.example.com, http: *web}]}}
    - name: a condition on paths limits no host
      metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: '[{"field": "path-pattern", "pathPatternConfig": {"values": ["/a"]}}]'}}
      spec: {ingressClassName: alb, rules: [{http: *web}]}
      deny: [host/catch-all]
      at: [/spec/rules/0]
    - {name: a condition that is no JSON, metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: "[{"}}, spec: *alb, deny: [object/malformed], at: [/metadata/annotations/alb.ingress.kubernetes.io~1conditions.web]}
    - {name: a wildcard of unknown depth, spec: {ingressClassName: "${CLASS}", rules: [{host: "*.example.com"}]}, unknown: [host/not-allowed], at: [/spec/ingressClassName]}
    - {name: a key of argocd-vault-plugin, metadata: {annotations: {avp.kubernetes.io/path: kv/data/site}}, spec: {rules: [{host: <host>}]}, unknown: [host/not-allowed], at: [/spec/rules/0/host]}

- kind: Certificate
  apiVersion: cert-manager.io/v1
  policy:
    rules: [{name: reserved, match: {kinds: [Certificate.cert-manager.io]}, hosts: {forbidden: [login.example.com]}}]
  cases:
    - {name: an escape in a literal subject, spec: {literalSubject: 'CN=\6cogin.example.com,O=a'}, deny: [host/forbidden], at: [/spec/literalSubject]}
    - {name: a common name by its number, spec: {literalSubject: O=a+2.5.4.3=login.example.com}, deny: [host/forbidden], at: [/spec/literalSubject]}
    - {name: an escaped comma starts no name, spec: {literalSubject: 'O=a\,CN=login.example.com'}}

- kind: Ingress
  facts:
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: pay}, spec: {ingressClassName: alb, rules: [{host: "*.pay.example.com"}, {host: a.b.example.org}]}}
    - {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: b, namespace: pay}, spec: {ingressClassName: nginx, rules: [{host: "*.pay.example.com"}]}}
  policy:
    rules: [{name: owner, hosts: {unique: true}}]
  cases:
    - {name: a deep name under an ALB's wildcard, spec: {ingressClassName: alb, rules: [{host: a.b.pay.example.com}]}, deny: [host/taken], mentions: [pay/a], at: [/spec/rules/0/host]}
    - {name: an ALB's wildcard over a deep name, spec: {ingressClassName: alb, rules: [{host: "*.example.org"}]}, deny: [host/taken], at: [/spec/rules/0/host]}
    - {name: a deep name under nginx's wildcard, spec: {ingressClassName: nginx, rules: [{host: a.b.pay.example.com}]}}
    - {name: the zone of a wildcard, spec: {ingressClassName: alb, rules: [{host: pay.example.com}]}}

# TLS.
- kind: Ingress
  policy:
    rules: [{name: tls, ingress: {requireTLS: true}}]
  cases:
    - {name: an ALB with a certificate, metadata: {annotations: {alb.ingress.kubernetes.io/certificate-arn: "arn:aws:acm:a"}}, spec: &balanced {ingressClassName: alb, rules: [{host: a.example.com}]}}
    - {name: a certificate that needs a feature gate, metadata: {annotations: {alb.ingress.kubernetes.io/create-acm-cert: "true"}}, spec: *balanced, deny: [ingress/tls-missing], at: [/spec/rules/0/host]}
    - {name: a blank ARN, metadata: {annotations: {alb.ingress.kubernetes.io/certificate-arn: " , "}}, spec: *balanced, deny: [ingress/tls-missing], at: [/spec/rules/0/host]}
    - name: a redirect to a port with no listener
      metadata: {annotations: {alb.ingress.kubernetes.io/ssl-redirect: "8443", alb.ingress.kubernetes.io/listen-ports: '[{"HTTP": 80}, {"HTTPS": 443}]'}}
      spec: *balanced
      deny: [ingress/tls-missing]
      at: [/spec/rules/0/host]
    - {name: a forced redirect, metadata: {annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false", nginx.ingress.kubernetes.io/force-ssl-redirect: "true"}}, spec: &secure {rules: [{host: a.example.com}], tls: [{hosts: [a.example.com]}]}}
    - {name: an alias with no certificate, metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: b.example.com}}, spec: *secure, deny: [ingress/tls-missing], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1server-alias]}

# Source lists.
- kind: Ingress
  policy:
    rules: [{name: office, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}}]
  cases:
    - {name: an ALB's list, metadata: {annotations: &inbound {alb.ingress.kubernetes.io/inbound-cidrs: "10.1.0.0/16, 10.2.0.0/16"}}, spec: *balanced}
    - {name: an ALB's wider list, metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: "10.0.0.0/7"}}, spec: *balanced, deny: [ingress/source-not-allowed], mentions: [11.0.0.0/8], at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]}
    - {name: an ALB reads no list of nginx, metadata: {annotations: &office {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8}}, spec: *balanced, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}
    - {name: an ALB takes no bare address, metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 10.0.0.1}}, spec: *balanced, deny: [object/malformed], at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]}
    - {name: security groups, metadata: {annotations: {<<: *inbound, alb.ingress.kubernetes.io/security-groups: sg-1}}, spec: *balanced, deny: [ingress/source-not-allowed], at: [/metadata/annotations/alb.ingress.kubernetes.io~1security-groups]}
    - {name: prefix lists, metadata: {annotations: {<<: *inbound, alb.ingress.kubernetes.io/security-group-prefix-lists: pl-1}}, spec: *balanced, deny: [ingress/source-not-allowed], at: [/metadata/annotations/alb.ingress.kubernetes.io~1security-group-prefix-lists]}
    - {name: passthrough, metadata: {annotations: {<<: *office, nginx.ingress.kubernetes.io/ssl-passthrough: "True"}}, spec: *own, deny: [ingress/source-not-allowed], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1ssl-passthrough]}
    - {name: a password in place of the list, metadata: {annotations: {<<: *office, nginx.ingress.kubernetes.io/satisfy: any}}, spec: *own, deny: [ingress/source-not-allowed], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1satisfy]}
    - {name: a snippet, metadata: {annotations: {<<: *office, nginx.ingress.kubernetes.io/configuration-snippet: allow all;}}, spec: *own, deny: [ingress/source-not-allowed], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1configuration-snippet]}
    - {name: error pages for other codes, metadata: {annotations: {<<: *office, nginx.ingress.kubernetes.io/custom-http-errors: "404,503", nginx.ingress.kubernetes.io/default-backend: web}}, spec: *own}
    - {name: error pages from the platform's backend, metadata: {annotations: {<<: *office, nginx.ingress.kubernetes.io/custom-http-errors: "403"}}, spec: *own}
    - {name: a trailing comma closes the location, metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: "0.0.0.0/0,"}}, spec: *own, deny: [object/malformed], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1allowlist-source-range]}

# Issuers.
- kind: Ingress
  policy:
    rules: [{name: issuers, certManager: {requireIssuer: true, allowedExternalIssuers: [{group: awspca.cert-manager.io, kind: AWSPCAIssuer, name: private}]}}]
  cases:
    - {name: TLS with no issuer, spec: *secure, deny: [issuer/missing], at: [/spec/tls]}
    - {name: the default issuer, metadata: {annotations: {kubernetes.io/tls-acme: "true"}}, spec: *own, deny: [issuer/missing], at: [/metadata/annotations/kubernetes.io~1tls-acme]}
    - {name: a canary needs no issuer, metadata: {annotations: {nginx.ingress.kubernetes.io/canary: "true"}}, spec: *secure}
    - {name: an external issuer, metadata: {annotations: {cert-manager.io/issuer: private, cert-manager.io/issuer-kind: AWSPCAIssuer, cert-manager.io/issuer-group: awspca.cert-manager.io}}, spec: *secure}

- kind: Ingress
  facts: [{apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: letsencrypt}}]
  policy:
    rules: [{name: issuers, certManager: {issuerMustExist: true}}]
  cases:
    - {name: an issuer that exists, metadata: {annotations: {cert-manager.io/cluster-issuer: letsencrypt}}}
    - {name: an issuer that does not, metadata: {annotations: {cert-manager.io/cluster-issuer: lets-encrypt}}, deny: [issuer/not-found], at: [/metadata/annotations/cert-manager.io~1cluster-issuer]}

# The default class.
- kind: Ingress
  facts: [{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: public, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}}]
  policy:
    rules: [{name: classes, ingress: {allowedClasses: [internal]}}]
  cases:
    - {name: a new Ingress gets the default class, spec: *own, deny: [ingress/class-not-allowed], mentions: ['"public"'], at: [/spec/ingressClassName]}
    - {name: and keeps it through an update, old: {spec: *own}, metadata: {labels: {a: b}}, spec: *own, warn: [ingress/class-not-allowed], mentions: ['"public"'], at: [/spec/ingressClassName]}
    - {name: an update that drops its class gets none, old: {spec: {ingressClassName: internal}}, spec: *own, deny: [ingress/class-not-allowed], mentions: [no class], at: [/spec]}
