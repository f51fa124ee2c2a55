- name: one cause in one base is shown once, with all that it reaches
  files: &fleet
    policy/p.yaml: &policy
      version: 1
      clusters: {dev: {manifests: ["../overlays/${cluster}"]}, prod: {manifests: ../overlays/prod}}
      rules: [{name: sites, hosts: {allowed: ["*.example.com"], unique: true}}]
    base/kustomization.yaml: {resources: [web.yaml]}
    base/web.yaml: &web {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{host: web.example.org}]}}
    overlays/dev/kustomization.yaml: {namespace: dev, resources: [../../base]}
    overlays/prod/kustomization.yaml: {namespace: shop, resources: [../../base]}
  run: check --policy policy/p.yaml --render --all-clusters
  status: 1
  says:
    - "Ingress dev/web (overlays/dev), rule sites, in dev"
    - "also Ingress shop/web (overlays/prod), in prod"
    - "2 objects checked in 4 files: 1 deny"

- name: without --render, each cluster's own files are judged, and a host in two clusters is no duplicate
  files: &plain
    <<: *fleet
    overlays/dev/kustomization.yaml: {resources: [web.yaml]}
    overlays/prod/kustomization.yaml: {resources: [web.yaml]}
    overlays/dev/web.yaml: {<<: *web, metadata: {name: web, namespace: dev}}
    overlays/prod/web.yaml: {<<: *web, metadata: {name: web, namespace: shop}}
  run: check --policy policy/p.yaml --all-clusters --format json
  status: 1
  json: {findings: [{check: host/not-allowed, cluster: dev, namespace: dev}, {check: host/not-allowed, cluster: prod, namespace: shop}]}

- name: what one cluster takes over from another is new to it
  files: {<<: *plain, overlays/prod/web.yaml: ""}
  committed: {overlays/prod/web.yaml: {<<: *web, metadata: {name: web, namespace: dev}}}
  run: check --policy policy/p.yaml --all-clusters --baseline git:HEAD --format json
  status: 1
  json: {findings: [{outcome: warn, cluster: dev}, {outcome: deny, cluster: prod}]}

- name: a cluster with no manifests is named
  files: {<<: *fleet, policy/p.yaml: {<<: *policy, clusters: {dev: {}, prod: {manifests: ../overlays/prod}}}}
  run: check --policy policy/p.yaml --render --all-clusters --format json
  status: 1
  json: {findings: [{cluster: prod}], notices: [{file: policy/p.yaml}]}
  says: ["\\\"dev\\\" has no `manifests`"]

- name: no path and no manifests
  files: {<<: *fleet, policy/p.yaml: {<<: *policy, clusters: {dev: {}}}}
  run: check --policy policy/p.yaml --render --all-clusters
  status: 2
  says: [name a PATH]

- name: a change to a patch is judged as the update that it causes
  files: *fleet
  committed:
    overlays/prod/kustomization.yaml:
      namespace: shop
      resources: [../../base]
      patches: [{target: {kind: Ingress}, patch: "- {op: add, path: /spec/rules/-, value: {host: new.example.net}}"}]
  run: check --policy policy/p.yaml --render --cluster prod --baseline git:HEAD --format json
  status: 1
  json:
    findings:
      - {outcome: warn, pointer: /spec/rules/0/host, file: base/web.yaml}
      - {outcome: deny, pointer: /spec/rules/1/host, file: overlays/prod/kustomization.yaml}
  unchanged: true

- name: a revision that cannot be built, or lacks the entry point, makes everything new
  files: {<<: *fleet, overlays/prod/kustomization.yaml: {resources: [gone.yaml]}}
  committed:
    overlays/prod/kustomization.yaml: {namespace: shop, resources: [../../base]}
    overlays/new/kustomization.yaml: {namespace: shop, namePrefix: new-, resources: [../../base]}
  run: check --policy policy/p.yaml --render --cluster prod --baseline git:HEAD --format json overlays/prod overlays/new
  status: 1
  json: {findings: [{outcome: deny, name: web}, {outcome: deny, name: new-web}], errors: []}

- name: a baseline folder is an earlier checkout
  files:
    <<: *fleet
    old/base/kustomization.yaml: {resources: [web.yaml]}
    old/base/web.yaml: *web
    old/overlays/prod/kustomization.yaml: {namespace: shop, resources: [../../base]}
  run: check --policy policy/p.yaml --render --all-clusters --baseline old --format json
  status: 1
  json: {findings: [{outcome: deny, cluster: dev}, {outcome: warn, cluster: prod}]}

- name: a walk builds each kustomization and chart, passes over parts, and judges the other files
  files: &walked
    <<: *fleet
    p.yaml: {version: 1, rules: [{name: sites, hosts: {allowed: ["*.example.com"]}}]}
    overlays/dev/kustomization.yaml: {namespace: dev, resources: [../../base], patches: [{path: ../patch.yaml}]}
    overlays/dev/unlisted.yaml: {<<: *web, metadata: {name: unlisted}}
    overlays/patch.yaml: *web
    overlays/plain.yaml: {<<: *web, metadata: {name: plain}}
    overlays/part/kustomization.yaml: {apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, patches: [{path: gone.yaml}]}
    overlays/chart/Chart.yaml: {apiVersion: v2, name: web, version: 1.0.0}
    overlays/chart/templates/web.yaml: "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: {{ .Release.Name }}\nspec: {rules: [{host: a.org}]}"
  run: check --policy p.yaml --render --format json overlays
  status: 1
  json: {findings: [{namespace: dev, file: overlays/patch.yaml}, {namespace: shop}, {name: plain}, {name: release-name}], errors: [], notices: []}

- name: a file that a tool names stands for its kustomization
  files: *walked
  run: check --policy p.yaml --render --as-walked --format json overlays/dev/unlisted.yaml
  status: 1
  json: {findings: [{name: web, namespace: dev}]}

- name: without --render, one notice gives the count and the command
  files:
    <<: *walked
    overlays/flux.yaml: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}}
    overlays/argo.yaml: {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}
  run: check --policy p.yaml --format json --exclude templates/* --exclude **/templates --var a=b overlays
  status: 1
  json: {notices: [{file: overlays/argo.yaml}]}
  says:
    - 1 kustomize overlay, 1 chart, 1 Flux Kustomization, 1 Argo CD Application
    - "`fleetgate check --render --policy p.yaml --format json --exclude 'templates/*' --exclude '**/templates' --var a=b overlays`"

- name: without --render, --fail-on unrendered fails on what needs it
  files: *walked
  run: check --policy p.yaml --fail-on unrendered overlays/dev overlays/patch.yaml
  status: 1

- name: fix suggests check, and takes no --render
  files: *walked
  run: fix --diff --policy p.yaml overlays/dev overlays/patch.yaml
  status: 1
  says: ["`fleetgate check --render --policy p.yaml overlays/dev overlays/patch.yaml`"]

- name: diff compares each cluster on what it gets
  files: {<<: *fleet, old.yaml: {<<: *policy, clusters: {dev: {}, prod: {}}, rules: [{name: sites, hosts: {allowed: ["*.example.org"]}}]}}
  run: diff old.yaml policy/p.yaml --render --format json
  status: 1
  json: {changes: [{cluster: dev, change: denied, namespace: dev}, {cluster: prod, namespace: shop, findings: [{file: base/web.yaml}]}]}

- name: init learns from what is deployed
  files: *fleet
  run: |
    init --render overlays/prod
    check --policy fleetgate.yaml --render --format json overlays/prod
  status: 0
  json: {findings: [], summary: {judged: 1}}

- name: explain names the chain
  files: *fleet
  run: explain --policy policy/p.yaml --render --cluster prod
  status: 0
  says: ["Ingress shop/web (overlays/prod) (base/web.yaml:1), in prod", sites matches]

- name: reach gives the patch that opens a connection
  files:
    <<: *fleet
    base/kustomization.yaml: {resources: [pod.yaml, egress.yaml]}
    base/pod.yaml: {apiVersion: v1, kind: Pod, metadata: {name: web}}
    base/egress.yaml: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: out}, spec: {podSelector: {}, policyTypes: [Egress], egress: []}}
    overlays/prod/kustomization.yaml: {namespace: shop, resources: [../../base], patches: [{path: open.yaml, target: {name: out}}]}
    overlays/prod/open.yaml: "- op: add\n  path: /spec/egress/-\n  value: {to: [{ipBlock: {cidr: 192.0.2.0/24}}]}\n"
  run: reach --policy policy/p.yaml --cluster prod --render --to 192.0.2.1 --format json
  status: 0
  says: ['"file":"overlays/prod/open.yaml","line":3']

- name: a new overlay of a stored violation is new
  files: {<<: *walked, overlays/dev/kustomization.yaml: {resources: []}, overlays/prod/kustomization.yaml: {resources: [../../base]}}
  committed: {overlays/dev/kustomization.yaml: {resources: [../../base]}}
  run: check --policy p.yaml --render --baseline git:HEAD --format json overlays/dev overlays/prod
  status: 1
  json: {findings: [{outcome: deny, source: overlays/dev}, {outcome: warn, source: overlays/prod}]}

- name: an object that moves to another overlay is an update
  files: {<<: *walked, overlays/dev/kustomization.yaml: {resources: []}, overlays/prod/kustomization.yaml: {resources: [../../base]}}
  committed: {overlays/dev/kustomization.yaml: {resources: [../../base]}, overlays/prod/kustomization.yaml: {resources: []}}
  run: check --policy p.yaml --render --baseline git:HEAD --format json overlays/dev overlays/prod
  status: 0
  json: {findings: [{outcome: warn, source: overlays/dev}]}

- name: without --render, all clusters share one hint
  files:
    <<: *fleet
    overlays/dev/kustomization.yaml: {namePrefix: a-, resources: [../../base]}
    overlays/prod/kustomization.yaml: {namePrefix: b-, resources: [../../base]}
  run: check --policy policy/p.yaml --all-clusters --format json
  status: 0
  json: {notices: [{}]}
  says: [2 kustomize overlays]
