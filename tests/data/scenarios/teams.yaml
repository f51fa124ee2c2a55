- name: a denial says why, and whom to ask
  files:
    p.yaml: &policy
      version: 1
      rules: [{name: sites, description: Each team has its own zone., link: "https://wiki.example.com/sites", hosts: {allowed: ["*.${namespace.labels.example.com/team}.example.com"]}}]
      exceptions:
        - {name: old-shop, reason: "=It moves in spring.", owner: storefront, rules: [sites], values: {hosts: [shop.example.org]}, expires: 2099-01-01}
    in/shop.yaml: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/team: retail}}}
    in/web.yaml: &web {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop}, spec: {ingressClassName: nginx, rules: [{host: a.retail.example.com}, {host: a.pay.example.com}]}}
  env: {FLEETGATE_POLICY: p.yaml}
  run: check in
  status: 1
  says: [a.pay.example.com, Each team has its own zone., "https://wiki.example.com/sites"]

- name: the hosts that a repository serves
  files: {in/web.yaml: *web}
  run: list hosts --format json in
  status: 0
  json: {hosts: [{host: a.retail.example.com, kind: Ingress, namespace: shop, name: web, class: nginx, tls: false}, {host: a.pay.example.com}]}

- name: the exceptions
  files: {p.yaml: *policy}
  run: list exceptions --policy p.yaml --format json
  status: 0
  json: {exceptions: [{name: old-shop, owner: storefront, expires: "2099-01-01", rules: [sites]}]}

- name: a reason is no formula in a spreadsheet
  files: {p.yaml: *policy}
  run: list exceptions --policy p.yaml --format csv
  status: 0
  says: [old-shop]
  lacks: [",=It", ',"=It']

- name: an exception that lives too long
  files: {p.yaml: {<<: *policy, exceptionLimits: {maxDays: 180}}, a.yaml: *web}
  run: check --policy p.yaml a.yaml
  status: 2
  says: [old-shop, "180"]

- name: a flag comes before the variable
  files: {p.yaml: *policy, none.yaml: {version: 1, rules: []}, a.yaml: *web}
  env: {FLEETGATE_POLICY: p.yaml}
  run: check --policy none.yaml a.yaml
  status: 0
  lacks: [starter]

- name: an empty variable names no policy, and the note names the usual file
  files: {fleetgate.yaml: *policy, a.yaml: *web}
  env: {FLEETGATE_POLICY: ""}
  run: check a.yaml
  says: ["starter policy; to use fleetgate.yaml, pass --policy fleetgate.yaml or set FLEETGATE_POLICY"]
  status: 0

- name: a mode that a variable gets wrong in one cluster
  files:
    p.yaml: {version: 1, vars: {m: deny}, clusters: {a: {}, b: {vars: {m: wran}}}, rules: [{name: r, mode: "${m}", hosts: {allowed: []}}]}
    a.yaml: *web
  run: check --policy p.yaml --cluster a a.yaml
  status: 2
  says: ['"mode" cannot be "wran"', 'did you mean "warn"']

- name: an exception with no owner and no end
  files:
    p.yaml:
      version: 1
      exceptionLimits: {requireOwner: true, maxDays: 30}
      rules: &sites [{name: sites, hosts: {allowed: ["*.retail.example.com"]}}]
      exceptions: [{name: forever, reason: Unknown., owner: " ", rules: [sites]}]
  run: render p.yaml
  status: 2
  says: [forever has no owner, forever never expires, allows 30 days]

- name: an expired exception is within the limits, and a TODO gets a notice
  files:
    p.yaml:
      version: 1
      exceptionLimits: {requireOwner: true, maxDays: 99999999999}
      rules: *sites
      exceptions: [{name: past, reason: "TODO: say why", owner: web, rules: [sites], expires: 2020-01-01}, {name: app, reason: The todo app., owner: web, rules: [sites], expires: 2099-01-01}]
    a.yaml: *web
  run: check --policy p.yaml --format json a.yaml
  status: 0
  json: {notices: [{file: p.yaml}]}
  says: [the exception past still says TODO]

- name: the objects that use an exception, in each cluster's manifests
  files: &fleet
    p.yaml:
      version: 1
      clusters: {dev: {manifests: [dev]}, prod: {manifests: [prod]}}
      rules: *sites
      exceptions:
        - {name: pay, reason: It moves., link: "https://tickets.example.com/1", rules: [sites], values: {hosts: [a.pay.example.com]}, match: {clusters: [prod]}}
        - {name: idle, reason: It moved., rules: [sites], values: {hosts: [b.example.com]}, expires: 2020-01-01}
    dev/web.yaml: *web
    prod/web.yaml: *web
  run: list exceptions --policy p.yaml --all-clusters --format json
  status: 0
  json:
    exceptions:
      - {name: pay, link: "https://tickets.example.com/1", expires: null, usedBy: [{cluster: prod, kind: Ingress, namespace: shop, name: web, file: prod/web.yaml}]}
      - {name: idle, usedBy: []}

- name: those that are about to end, or have
  files: *fleet
  run: list exceptions --policy p.yaml --expiring 30 --format json
  status: 0
  json: {exceptions: [{name: idle, expires: "2020-01-01", usedBy: null}]}

- name: those of one cluster
  files: *fleet
  run: list exceptions --policy p.yaml --cluster dev
  status: 0
  says: ["idle  -      sites  2020-01-01  expired  It moved.  nothing"]
  lacks: [pay]

- name: each cluster's hosts
  files: *fleet
  run: list hosts --policy p.yaml --all-clusters --format csv
  status: 0
  says:
    - '"host","cluster","kind","namespace","name","class","gateways","tls","issuer","sources"'
    - '"a.pay.example.com","dev","Ingress","shop","web","nginx","","no","","0.0.0.0/0 ::/0"'
    - '"a.pay.example.com","prod"'

- name: hosts of every kind, as the cluster would store them
  files:
    p.yaml: {version: 1, rules: [{name: r, mutate: add, ingress: {allowedClasses: [nginx]}}]}
    in/a.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: office
        namespace: shop
        annotations: {cert-manager.io/cluster-issuer: public, nginx.ingress.kubernetes.io/allowlist-source-range: 10.0.0.0/8}
      spec: {tls: [{hosts: [a.example.com]}], rules: [{host: a.example.com}, {host: b.example.com}]}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: canary, namespace: shop, annotations: {nginx.ingress.kubernetes.io/canary: "true"}}
      spec: {rules: [{host: c.example.com}]}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: optional, namespace: shop, annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false"}}
      spec: {tls: [{hosts: [d.example.com]}], rules: [{host: d.example.com}]}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: other, namespace: shop}
      spec: {ingressClassName: haproxy, rules: [{host: "${HOST}"}]}
      ---
      apiVersion: gateway.networking.k8s.io/v1
      kind: HTTPRoute
      metadata: {name: route, namespace: shop}
      spec: {hostnames: [e.example.com], parentRefs: [{name: public, namespace: infra, sectionName: https}, {name: own}]}
      ---
      apiVersion: v1
      kind: Service
      metadata: {name: db, namespace: shop, annotations: {external-dns.alpha.kubernetes.io/hostname: f.example.com}}
      spec: {type: LoadBalancer, ports: [{port: 5432}], loadBalancerSourceRanges: [192.0.2.0/24]}
      ---
      {apiVersion: v1, kind: Service, metadata: {name: plain, namespace: shop}, spec: {ports: [{port: 80}]}}
  run: list hosts --policy p.yaml --format json in
  status: 0
  json:
    hosts:
      - {host: a.example.com, class: nginx, tls: true, plainHTTP: false, issuer: ClusterIssuer/public, sourceRanges: [10.0.0.0/8], line: 1}
      - {host: b.example.com, tls: false, plainHTTP: true}
      - {host: c.example.com, tls: null, sourceRanges: null}
      - {host: d.example.com, tls: true, plainHTTP: true}
      - {host: "${HOST}", class: haproxy, tls: null, sourceRanges: null}
      - {host: e.example.com, kind: HTTPRoute, class: null, gateways: [infra/public/https, shop/own], tls: null}
      - {host: f.example.com, kind: Service, sourceRanges: [192.0.2.0/24]}
    notices: [{line: 22}]

- name: a file that cannot be read does not shorten the list in silence
  files: {in/web.yaml: *web, in/broken.yaml: "kind: Ingress\n- ["}
  run: list hosts in
  status: 2
  says: [a.retail.example.com, broken.yaml]

- name: with no sender, an expression about one is not decided
  files:
    p.yaml: {version: 1, rules: [{name: r, expressions: [{name: admins, expression: "'admins' in request.userInfo.groups"}]}]}
    a.yaml: *web
  run: check --policy p.yaml --format json a.yaml
  status: 1
  json: {findings: [{check: expression/admins, outcome: unknown}]}
  says: [--as]

- name: fix names what it wrote
  files:
    p.yaml: {version: 1, rules: [{name: r, mutate: add, match: {names: [web]}, labels: {required: {team: shop}}}]}
    in/web.yaml: *web
    in/other.yaml: {<<: *web, metadata: {name: other, namespace: shop}}
  run: fix --policy p.yaml in
  status: 0
  says: [wrote in/web.yaml]
  lacks: [other.yaml]

- name: an exception that may be in use
  files: {p.yaml: *policy, a.yaml: {<<: *web, spec: {rules: [{host: shop.example.org}]}}}
  run: list exceptions --policy p.yaml a.yaml
  status: 0
  says: [Ingress shop/web may use an exception of the rule sites]

- name: a forgotten dot
  files: {p.yaml: {version: 1, rules: [{name: r, hosts: {allowed: ["*example.net", "*-dev.example.net", "*a.${namespace}"]}}]}}
  run: render p.yaml
  status: 0
  says: [such as notexample.net, write *.example.net]
  lacks: [not-dev, nota]
