- kind: Ingress
  flags: [--cluster, prod]
  policy: &staged
    vars: {sitesMode: deny}
    clusters: {dev: {}, prod: {vars: {sitesMode: warn}}}
    rules:
      - name: sites
        mode: ${sitesMode}
        description: Previews live under the team's name.
        link: https://wiki.example.com/sites
        hosts: {allowed: ["pr-*.${namespace}.example.com"]}
  cases:
    - {name: a cluster's own mode, spec: &foreign {rules: [{host: www.team-a.example.com}]}, warn: [host/not-allowed], at: [/spec/rules/0/host]}

- kind: Ingress
  flags: [--cluster, dev]
  policy: *staged
  cases:
    - {name: the default mode, spec: *foreign, deny: [host/not-allowed], at: [/spec/rules/0/host]}
    - {name: a star inside a label, spec: {rules: [{host: pr-12.team-a.example.com}]}}
    - {name: it spans no dot, spec: {rules: [{host: pr-1.x.team-a.example.com}]}, deny: [host/not-allowed], at: [/spec/rules/0/host]}
    - {name: a wildcard covers more than it allows, spec: {rules: [{host: "*.team-a.example.com"}]}, deny: [host/not-allowed], at: [/spec/rules/0/host]}

- kind: NetworkPolicy
  policy:
    networks: {vpc: [10.0.0.0/16]}
    rules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [vpc]}}}]
  cases:
    - {name: a message says what was written, spec: {egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0}}]}]}, deny: [networkpolicy/cidr-not-allowed], at: [/spec/egress/0/to/0/ipBlock/cidr], mentions: [0.0.0.0/0]}

- kind: Ingress
  policy:
    rules:
      - name: cel
        match: {kinds: [Ingress]}
        expressions:
          - {name: sender, expression: "request.userInfo.username != 'intern'", messageExpression: "request.userInfo.username + ' may not publish ' + object.metadata.name"}
          - {name: labels, expression: "object.metadata.?labels.orValue({}).all(key, value, value != 'tbd')"}
          - {name: hosts, expression: "sets.contains(['a.example.com', 'b.example.com'], object.spec.rules.map(rule, rule.host))"}
          - {name: auth, expression: "url(object.metadata.?annotations.auth.orValue('https://id.example.com')).getHostname() == 'id.example.com'"}
  cases:
    - {name: all hold, user: dev, spec: &own {rules: [{host: a.example.com}]}}
    - {name: the request, user: intern, spec: *own, deny: [expression/sender], at: [""], mentions: [intern may not publish sample]}
    - {name: two variables, user: dev, metadata: {labels: {team: tbd}}, spec: *own, deny: [expression/labels], at: [/metadata/labels]}
    - {name: sets and URLs, user: dev, metadata: {annotations: {auth: "https://id.example.org/x"}}, spec: *foreign, deny: [expression/hosts, expression/auth], at: [/spec/rules, /metadata/annotations/auth]}

- kind: Ingress
  policy:
    rules:
      - name: previews
        hosts: {allowed: ["pr-*.example.com", "pr-*.**.example.com", "*.example.org"], forbidden: ["*-admin.example.org"]}
  cases:
    - {name: a forbidden end of a label, spec: {rules: [{host: shop-admin.example.org}]}, deny: [host/forbidden], at: [/spec/rules/0/host]}
    - {name: a wildcard covers that end, spec: {rules: [{host: "*.example.org"}]}, deny: [host/forbidden], at: [/spec/rules/0/host]}
    - {name: another end, spec: {rules: [{host: shop-admins.example.org}]}}
    - name: a glob of an ALB within two patterns
      metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: '[{"field": "host-header", "hostHeaderConfig": {"values": ["pr-*.example.com"]}}]'}}
      spec: &alb {ingressClassName: alb, rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}]}}]}
    - name: a glob of an ALB that starts too early
      metadata: {annotations: {alb.ingress.kubernetes.io/conditions.web: '[{"field": "host-header", "hostHeaderConfig": {"values": ["pr*.example.com"]}}]'}}
      spec: *alb
      deny: [host/not-allowed]
      at: [/metadata/annotations/alb.ingress.kubernetes.io~1conditions.web]

- kind: Ingress
  policy:
    vars: {team: "${namespace.labels.example.com/team}"}
    rules:
      - name: zones
        hosts: {allowed: ["${team}*.example.com", "*.${namespace}.example.net"]}
      - name: reserved
        match: {names: [reserved]}
        hosts: {forbidden: ["admin.${team}.example.com"]}
      - name: owners
        match: {names: [owned]}
        mutate: add
        labels: {required: {team: "${team}", owner: {pattern: "${team}-.*"}}}
      - name: others
        match: {names: ["${team}-legacy"], objectSelector: {matchLabels: {legacy: "true"}}}
        exclude: {names: ["${team}-*"], objectSelector: {matchLabels: {kept: "true"}}}
        ingress: {requireTLS: true}
    exceptions:
      - {name: old, reason: It moves soon., rules: [zones], values: {hosts: [old.example.org, "${team}.example.org"]}}
  cases:
    - {name: a label of the namespace, facts: &retail [{apiVersion: v1, kind: Namespace, metadata: {name: team-a, labels: {example.com/team: retail}}}], spec: &retailHost {rules: [{host: retail-1.example.com}]}}
    - {name: another team's zone, facts: *retail, spec: {rules: [{host: pay.example.com}]}, deny: [host/not-allowed], at: &host [/spec/rules/0/host]}
    - {name: a label in an exception, facts: *retail, spec: &excepted {rules: [{host: retail.example.org}]}}
    - {name: a label in a repair, facts: *retail, metadata: {name: owned, labels: {owner: retail-web}}, spec: *retailHost, repaired: {/metadata/labels/team: retail}}
    - {name: no such label, facts: &bare [{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}], spec: *retailHost, deny: [host/not-allowed], at: *host, mentions: ['the namespace "team-a" has no label "example.com/team"']}
    - {name: an empty label is none, facts: [{apiVersion: v1, kind: Namespace, metadata: {name: team-a, labels: {example.com/team: ""}}}], spec: *retailHost, deny: [host/not-allowed], at: *host}
    - {name: the other patterns still allow, facts: *bare, spec: &ownHost {rules: [{host: a.team-a.example.net}]}}
    - {name: and an exception still excuses, facts: *bare, spec: {rules: [{host: old.example.org}]}}
    - {name: but not through the label, facts: *bare, spec: *excepted, deny: [host/not-allowed], at: *host}
    - {name: what is forbidden through it could be anything, facts: *bare, metadata: {name: reserved}, spec: *ownHost, deny: [host/forbidden], at: *host, mentions: [has no label]}
    - {name: no value passes or is supplied, facts: *bare, metadata: {name: owned, labels: {owner: -web}}, spec: *ownHost, deny: [label/missing, label/value-not-allowed], at: [/metadata/labels, /metadata/labels/owner]}
    - {name: a rule matches and does not exclude, facts: *bare, metadata: {labels: {legacy: "true", kept: "true"}}, spec: *ownHost, deny: [ingress/tls-missing], at: *host, mentions: [has no label]}
    - {name: the labels are not known, facts: &none [{apiVersion: v1, kind: Namespace, metadata: {name: other}}], spec: *retailHost, unknown: [host/not-allowed], at: [""], mentions: [the labels of the namespace]}
    - {name: and do not matter, facts: *none, spec: *ownHost}

- kind: Ingress
  policy:
    rules:
      - name: owners
        expressions:
          - name: owner
            expression: "has(object.metadata.annotations.shared) || namespaceObject.metadata.annotations.owner == 'shop'"
            message: It has another owner.
            messageExpression: "'It belongs to ' + namespaceObject.metadata.annotations.owner + object.metadata.annotations.end"
  cases:
    - {name: the namespace's annotation, facts: [{apiVersion: v1, kind: Namespace, metadata: {name: team-a, annotations: {owner: shop}}}]}
    - {name: a computed message, facts: &pay [{apiVersion: v1, kind: Namespace, metadata: {name: team-a, annotations: {owner: pay}}}], metadata: {annotations: {end: "."}}, deny: [expression/owner], at: &shared [/metadata/annotations], mentions: [It belongs to pay.]}
    - {name: one that fails, facts: *pay, deny: [expression/owner], at: [/metadata], mentions: [It has another owner.]}
    - {name: one of two lines, facts: *pay, metadata: {annotations: {end: "\nor not"}}, deny: [expression/owner], at: *shared, mentions: [It has another owner.]}
    - {name: a namespace that is not known, facts: *none, unknown: [expression/owner], at: [/metadata], mentions: [does not hold the namespace]}
    - {name: and is not needed, facts: *none, metadata: {annotations: {shared: "true"}}}

- kind: NetworkPolicy
  policy:
    networks: {vpc: [10.0.0.0/16], metadata: 169.254.169.254}
    rules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [vpc], forbiddenCIDRs: [metadata]}}}]
  cases:
    - name: a message uses the policy's names
      spec: {egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0}}]}]}
      deny: [networkpolicy/cidr-not-allowed, networkpolicy/cidr-forbidden]
      at: [/spec/egress/0/to/0/ipBlock/cidr]
      mentions: [0.0.0.0/0 is wider than vpc (10.0.0.0/16), as part of metadata]

- kind: Ingress
  policy:
    rules:
      - name: few
        variables:
          - {name: hosts, expression: "object.spec.rules.map(rule, rule.host)"}
          - {name: count, expression: size(variables.hosts)}
        expressions: [{name: few, expression: variables.count < 2}]
  cases:
    - {name: a variable's own error, spec: {rules: [{}]}, deny: [expression/few], at: [/spec/rules], mentions: ['the field "host" is absent']}
    - {name: an update keeps what a variable reads, old: {spec: &two {rules: [{host: a.example.com}, {host: b.example.com}]}}, metadata: {labels: {a: b}}, spec: *two, warn: [expression/few], at: [/spec/rules]}
    - {name: or changes it, old: {spec: *two}, spec: {rules: [{host: a.example.com}, {host: c.example.com}]}, deny: [expression/few], at: [/spec/rules]}

- kind: Ingress
  policy:
    rules: [{name: owners, labels: {required: {team: "${namespace.labels.team}"}}}]
  cases:
    - {name: a missing label that no value could supply, facts: *bare, deny: [label/missing], at: [/metadata], mentions: ['has no label "team"']}

- kind: Ingress
  policy:
    rules:
      - {name: theirs, mutate: overwrite, match: {names: [forbidden]}, annotations: {forbidden: ["${namespace.labels.team}.example.com/*"]}}
      - {name: public, mutate: overwrite, match: {names: ["${namespace.labels.team}-public"]}, labels: {required: {open: "true"}}}
  cases:
    - {name: an absent label removes nothing, facts: *bare, metadata: {name: forbidden, labels: {open: "true"}, annotations: {auth: required}}, deny: [annotation/forbidden], at: [/metadata/annotations/auth]}
    - {name: and overwrites nothing, facts: *bare, metadata: {labels: {open: "false"}}, deny: [label/value-not-allowed], at: [/metadata/labels/open], mentions: [has no label]}

- kind: Thing
  apiVersion: example.com/v1
  policy:
    rules: [{name: r, match: {kinds: [Thing.example.com]}, expressions: [{name: e, expression: "request.resource.?resource.orValue('') != 'things'"}]}]
  cases:
    - {name: a resource that only a cluster knows, facts: *bare, unknown: [expression/e], at: [""]}
