# The stored object is read at its narrowest, and the new one at its widest.
- kind: NetworkPolicy
  policy:
    rules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]
  cases:
    - name: a named port becomes another name
      old: {spec: {egress: [{to: &far [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: metrics}]}]}}
      spec: {egress: [{to: *far, ports: [{port: ssh}]}]}
      deny: [networkpolicy/cidr-not-allowed]
      at: [/spec/egress/0/to/0/ipBlock/cidr]
    - {name: a named port becomes a number, old: {spec: {egress: [{to: *far, ports: [{port: metrics}]}]}}, spec: {egress: [{to: *far, ports: [{port: 22}]}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/to/0/ipBlock/cidr]}
    - {name: all of TCP becomes a named port, old: {spec: {egress: [{to: *far, ports: [{}]}]}}, spec: {egress: [{to: *far, ports: [{port: ssh}]}]}, warn: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/to/0/ipBlock/cidr]}
    - name: two rules become one
      old: {spec: {egress: [{to: *far, ports: [{port: 80}]}, {to: *far, ports: [{port: 443}]}]}}
      spec: {egress: [{to: *far, ports: [{port: 80}, {port: 443}]}]}
      warn: [networkpolicy/cidr-not-allowed]
      at: [/spec/egress/0/to/0/ipBlock/cidr]
    - name: two rules become one that crosses their ports
      old: {spec: {egress: [{to: [{ipBlock: {cidr: 192.0.2.0/25}}], ports: [{port: 80}]}, {to: [{ipBlock: {cidr: 192.0.2.128/25}}], ports: [{port: 443}]}]}}
      spec: {egress: [{to: *far, ports: [{port: 80}, {port: 443}]}]}
      deny: [networkpolicy/cidr-not-allowed]
      at: [/spec/egress/0/to/0/ipBlock/cidr]
    - name: the same selector in other words
      old: {spec: {podSelector: {matchLabels: {app: a}}, egress: [{to: *far}]}}
      spec: {podSelector: {matchExpressions: [{key: app, operator: In, values: [a]}]}, egress: [{to: *far}]}
      warn: [networkpolicy/cidr-not-allowed]
      at: [/spec/egress/0/to/0/ipBlock/cidr]

- kind: Ingress
  policy:
    rules: [{name: hosts, hosts: {allowed: ["*.example.com"]}}]
  cases:
    - name: one regular expression becomes another
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: '~^a\d+\.example\.org$'}}, spec: &own {rules: [{host: a.example.com}]}}
      metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: ~.*}}
      spec: *own
      deny: [host/not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1server-alias]
    - name: a regular expression covers no other host
      old: {metadata: &regex {annotations: {nginx.ingress.kubernetes.io/server-alias: '~^a\d+\.example\.org$'}}, spec: *own}
      spec: {rules: [{host: b.example.org}]}
      deny: [host/not-allowed]
      at: [/spec/rules/0/host]
    - {name: the regular expression stays, old: {metadata: *regex, spec: *own}, metadata: *regex, spec: {rules: [{host: b.example.com}]}, warn: [host/not-allowed], at: [/metadata/annotations/nginx.ingress.kubernetes.io~1server-alias]}
    - {name: a wildcard moves to an ALB, old: {spec: {rules: [{host: "*.example.org"}]}}, spec: {ingressClassName: alb, rules: [{host: "*.example.org"}]}, deny: [host/not-allowed], at: [/spec/rules/0/host]}
    - {name: a wildcard becomes one of its names, old: {spec: {rules: [{host: "*.example.org"}]}}, spec: {rules: [{host: a.example.org}]}, warn: [host/not-allowed], at: [/spec/rules/0/host]}
    - {name: a wildcard becomes a deeper name, old: {spec: {rules: [{host: "*.example.org"}]}}, spec: {rules: [{host: a.b.example.org}]}, deny: [host/not-allowed], at: [/spec/rules/0/host]}

- kind: Ingress
  policy:
    rules: [{name: office, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}}]
  cases:
    - {name: an alias behind an open range, old: {spec: &site {rules: [{host: a.example.com}]}}, metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: b.example.com}}, spec: *site, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}
    - {name: a www redirect behind an open range, old: {spec: *site}, metadata: {annotations: {nginx.ingress.kubernetes.io/from-to-www-redirect: "true"}}, spec: *site, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}
    - {name: an open wildcard becomes one name, old: {spec: {rules: [{host: "*.example.com"}]}}, spec: *site, warn: [ingress/source-not-allowed], at: [/metadata]}
    - name: an exact path becomes a prefix
      old: {spec: {rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: Exact}]}}]}}
      spec: &prefix {rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: Prefix}]}}]}
      deny: [ingress/source-not-allowed]
      at: [/metadata]
    - {name: a path becomes a pattern, old: {spec: *prefix}, metadata: {annotations: {nginx.ingress.kubernetes.io/use-regex: "true"}}, spec: *prefix, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}
    - {name: a rewrite makes it a pattern too, old: {spec: *prefix}, metadata: {annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}}, spec: *prefix, deny: [ingress/source-not-allowed], at: [/metadata/annotations]}

- kind: Ingress
  policy:
    rules: [{name: tls, ingress: {requireTLS: true}}]
  cases:
    - name: a name under a bare wildcard loses its TLS
      old: {spec: {rules: &both [{host: "*.example.com"}, {host: a.example.com}], tls: [{hosts: [a.example.com]}]}}
      spec: {rules: [{host: a.example.com}]}
      deny: [ingress/tls-missing]
      at: [/spec/rules/0/host]
    - {name: that name falls back to the wildcard, old: {spec: {rules: *both, tls: [{hosts: [a.example.com]}]}}, spec: {rules: [{host: "*.example.com"}]}, deny: [ingress/tls-missing], at: [/spec/rules/0/host]}
    - {name: a name under the wildcard gains TLS, old: {spec: {rules: [{host: "*.example.com"}]}}, spec: {rules: *both, tls: [{hosts: [a.example.com]}]}, warn: [ingress/tls-missing], at: [/spec/rules/0/host]}

- kind: DestinationRule
  policy:
    rules: [{name: mesh, destinationRule: {allowedTLSModes: [SIMPLE]}}]
  cases:
    - name: a shadowed port entry takes effect
      old: {spec: &shadowed {trafficPolicy: {portLevelSettings: [{port: {number: 80}, tls: {mode: SIMPLE}}, &plain {port: {number: 80}, tls: {mode: DISABLE}}]}}}
      spec: {trafficPolicy: {portLevelSettings: [*plain]}}
      deny: [destinationrule/tls-mode-not-allowed]
      at: [/spec/trafficPolicy/portLevelSettings/0/tls/mode]
    - {name: a port entry becomes shadowed, old: {spec: {trafficPolicy: {portLevelSettings: [*plain]}}}, spec: *shadowed, warn: [destinationrule/tls-mode-not-allowed], at: [/spec/trafficPolicy/portLevelSettings/1/tls/mode]}
    - {name: plaintext narrows to one host, old: {spec: {host: "*.example.com", trafficPolicy: {tls: {}}}}, spec: {host: a.b.example.com, trafficPolicy: {tls: {}}}, warn: [destinationrule/tls-mode-not-allowed], at: [/spec/trafficPolicy/tls]}

- kind: DestinationRule
  policy:
    rules: [{name: mesh, destinationRule: {requireTLS: all}}]
  cases:
    - name: a subset loses the TLS that it inherited on one port
      old: {spec: {trafficPolicy: &one-port {portLevelSettings: [{port: {number: 443}, tls: {mode: SIMPLE}}]}, subsets: [{name: v1}]}}
      spec: {trafficPolicy: *one-port, subsets: [{name: v1, trafficPolicy: {portLevelSettings: [{port: {number: 443}}]}}]}
      warn: [destinationrule/tls-missing]
      deny: [destinationrule/tls-missing]
      at: [/spec/trafficPolicy, /spec/subsets/0/trafficPolicy]

- kind: NodePool
  policy:
    rules: [{name: owned, nodePool: {requiredNodeLabels: {team: ci}}}]
  cases:
    - {name: a missing node label gets a wrong value, old: {}, spec: {template: {metadata: {labels: {team: pay}}}}, deny: [nodepool/label-missing], at: [/spec/template/metadata/labels/team]}

# An update gets no new annotation that a controller acts on.
- kind: Ingress
  policy:
    rules:
      - name: live
        mutate: add
        annotations:
          required: &live {ingress.kubernetes.io/a: b, nginx.org/a: b, nginx.com/a: b, service.beta.kubernetes.io/aws-load-balancer-a: b, acme.cert-manager.io/a: b}
  cases:
    - {name: live annotations are present, metadata: {annotations: *live}}
    - {name: live annotations are not supplied, old: {}, metadata: {labels: {a: b}}, warn: [annotation/missing], at: [/metadata]}
    - {name: live annotations are restored, old: {metadata: {annotations: *live}}, repaired: {/metadata/annotations: *live}}

# A setting that voids a list may do no such thing, so a stored one covers only itself.
- kind: Ingress
  policy:
    rules: [{name: office, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}}]
  cases:
    - name: a snippet stays
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}, spec: &site {rules: [{host: a.example.com}]}}
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;", note: new}}
      spec: *site
      warn: [ingress/source-not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1configuration-snippet]
    - name: a snippet becomes another
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}, spec: *site}
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "allow all;"}}
      spec: *site
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1configuration-snippet]
    - name: the list behind a snippet grows
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}, spec: *site}
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 0.0.0.0/0, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}
      spec: *site
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1configuration-snippet]
    - name: a snippet and its list both go
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}, spec: *site}
      metadata: {annotations: {note: new}}
      spec: *site
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations]
    - name: one of two voiding settings goes
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/satisfy: any, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}, spec: *site}
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}
      spec: *site
      warn: [ingress/source-not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1configuration-snippet]
    - name: an open site gets a list and a snippet
      old: {metadata: {annotations: {}}, spec: *site}
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8, nginx.ingress.kubernetes.io/configuration-snippet: "gzip on;"}}
      spec: *site
      warn: [ingress/source-not-allowed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1configuration-snippet]
    - name: security groups become an open list
      old: {metadata: {annotations: {alb.ingress.kubernetes.io/security-groups: sg-1}}, spec: &balanced {ingressClassName: alb, rules: [{host: a.example.com, http: {paths: [{path: /a, pathType: ImplementationSpecific, backend: {service: {name: web}}}]}}]}}
      metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 0.0.0.0/0}}
      spec: *balanced
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]
    - name: an unknown class becomes nginx with no list
      old: {metadata: {annotations: {}}, spec: {ingressClassName: private, rules: [{host: a.example.com}]}}
      metadata: {annotations: {note: new}}
      spec: *site
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations]
    - name: an ALB moves to HTTPS
      old: {metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24}}, spec: *balanced}
      metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/certificate-arn: "arn:a"}}
      spec: *balanced
      warn: [ingress/source-not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]
    - name: an ALB reads its paths as regular expressions
      old: {metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24}}, spec: *balanced}
      metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/use-regex-path-match: "true"}}
      spec: *balanced
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]
    - name: a condition loses a path
      old: {metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/conditions.web: '[{"field": "path-pattern", "pathPatternConfig": {"values": ["/b", "/c"]}}]'}}, spec: *balanced}
      metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/conditions.web: '[{"field": "path-pattern", "pathPatternConfig": {"values": ["/c"]}}]'}}
      spec: *balanced
      warn: [ingress/source-not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]
    - name: a condition's path becomes a regular expression
      old: {metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/conditions.web: '[{"field": "path-pattern", "pathPatternConfig": {"values": ["/.*"]}}]'}}, spec: *balanced}
      metadata: {annotations: {alb.ingress.kubernetes.io/inbound-cidrs: 192.0.2.0/24, alb.ingress.kubernetes.io/conditions.web: '[{"field": "path-pattern", "pathPatternConfig": {"regexValues": ["/.*"]}}]'}}
      spec: *balanced
      deny: [ingress/source-not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1inbound-cidrs]
    - name: the root changes its path type
      old: {metadata: {annotations: {}}, spec: {rules: [{host: a.example.com, http: {paths: [{path: /, pathType: Prefix}]}}]}}
      metadata: {annotations: {note: new}}
      spec: {rules: [{host: a.example.com, http: {paths: [{path: /, pathType: ImplementationSpecific}]}}]}
      warn: [ingress/source-not-allowed]
      at: [/metadata/annotations]
    - name: a list with an ambiguous item grows
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: 010.0.0.0/8}}, spec: *site}
      metadata: {annotations: {nginx.ingress.kubernetes.io/allowlist-source-range: "010.0.0.0/8, 0.0.0.0/0"}}
      spec: *site
      deny: [ingress/source-not-allowed, object/malformed]
      at: [/metadata/annotations/nginx.ingress.kubernetes.io~1allowlist-source-range]

- kind: Ingress
  policy:
    rules: [{name: edge, hosts: {allowed: ["*.example.com"]}}]
  cases:
    - name: an alias that an ALB ignores becomes a rule
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: a.example.org}}, spec: {ingressClassName: alb, rules: [{host: a.example.com}]}}
      metadata: {annotations: {}}
      spec: {ingressClassName: alb, rules: [{host: a.example.org}]}
      deny: [host/not-allowed]
      at: [/spec/rules/0/host]
    - name: an alias of nginx becomes a rule
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/server-alias: a.example.org}}, spec: *site}
      metadata: {annotations: {}}
      spec: {rules: [{host: a.example.org}]}
      warn: [host/not-allowed]
      at: [/spec/rules/0/host]

- kind: Ingress
  policy:
    rules: [{name: tls, ingress: {requireTLS: true}}]
  cases:
    - name: a host with no redirect loses its certificate
      old: {metadata: {annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false"}}, spec: &certified {rules: [{host: a.example.com}], tls: [{hosts: [a.example.com]}]}}
      metadata: {annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false"}}
      spec: *site
      deny: [ingress/tls-missing]
      at: [/spec/rules/0/host]
    - name: a host gains a certificate before its redirect
      old: {metadata: {annotations: {}}, spec: *site}
      metadata: {annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false"}}
      spec: *certified
      warn: [ingress/tls-missing]
      at: [/spec/rules/0/host]

- kind: DestinationRule
  policy:
    rules: [{name: local, destinationRule: {allowedExportTo: [.]}}]
  cases:
    - name: an export takes effect once the selector goes
      old: {spec: {host: a.example.com, exportTo: ["*"], workloadSelector: {matchLabels: {app: a}}}}
      spec: {host: a.example.com, exportTo: ["*"]}
      deny: [destinationrule/export-not-allowed]
      at: [/spec/exportTo/0]
