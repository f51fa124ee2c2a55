# YAML that kubectl reads in its own way, or refuses.
- name: a key after a question mark
  files:
    p.yaml: &private {version: 1, rules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]}
    a.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: a, namespace: shop}
      spec: {podSelector: {}, ?egress: [{}]}
  run: &check check --policy p.yaml --format json a.yaml
  status: 1
  json: &open {findings: [{outcome: deny, check: networkpolicy/cidr-not-allowed, pointer: /spec/egress/0}]}

- name: an object that also has a plan's keys
  files:
    p.yaml: *private
    a.yaml: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a}, spec: &all {egress: [{}]}, format_version: "1.2", terraform_version: 1.9.0, resource_changes: []}
  run: *check
  status: 1
  json: *open

- name: a typed list's item with a version and no kind
  files:
    p.yaml: *private
    a.yaml: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicyList, items: [{apiVersion: networking.k8s.io/v1, metadata: {name: a}, spec: *all}]}
  run: *check
  status: 2
  says: [kubectl refuses an item]

- name: an annotation that is no string
  files:
    p.yaml: *private
    a.yaml: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, annotations: {enabled: true}}}
  run: *check
  status: 0
  json: {findings: [], notices: [{file: a.yaml}]}
  says: [is no string]

- name: an unquoted IPv6 block in a manifest and in a policy
  files:
    p.yaml: "version: 1\nrules:\n  - {name: a, networkPolicy: {egress: {allowedCIDRs: [::/0]}}}\n"
    a.yaml: "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: a}\nspec:\n  egress: [{to: [{ipBlock: {cidr: ::/0}}]}]\n"
  run: *check
  status: 0
  json: {findings: [], notices: [{file: p.yaml, line: 3}, {file: a.yaml, line: 5}]}
  says: [put the value in quotes]

# Input that would be lost in silence.
- name: an ignored file that is not committed, and a committed one that is excluded
  files:
    p.yaml: *private
    .gitignore: "*secret*\n"
    apps/old-secrets/a.yaml: &wide {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: a, namespace: shop}, spec: *all}
    apps/b.yaml: {<<: *wide, spec: {}}
  committed: {apps/new-secret.yaml: *wide}
  run: check --policy p.yaml --format json --exclude old-secrets apps
  status: 0
  json: {summary: {files: 1}}

- name: a named empty file
  files: {p.yaml: *private, a.yaml: "# nothing\n"}
  run: *check
  status: 0
  json: {notices: [{file: a.yaml}]}
  says: [is empty]

- name: a separator that is glued to a value
  files:
    p.yaml: *private
    a.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      spec: {egress: [{}]}
      metadata:
        name: a---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: b}
  run: *check
  status: 0
  json: {notices: [{file: a.yaml, line: 5}]}
  says: [does not start its line]

- name: Terraform resources of other Kubernetes types
  files:
    p.yaml: *private
    a.yaml:
      format_version: "1.2"
      terraform_version: 1.9.0
      resource_changes:
        - {address: aws_vpc.a, type: aws_vpc, change: &new {actions: [create], after: {}}}
        - {address: kubernetes_secret_v1.a, type: kubernetes_secret_v1, change: *new}
        - {address: helm_release.a, type: helm_release, change: *new}
  run: *check
  status: 0
  says: ["helm_release, kubernetes_secret_v1"]
  lacks: [aws_vpc]

- name: Argo CD's Applications get one notice
  files:
    p.yaml: *private
    in/a.yaml: &application {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}
    in/b.yaml: *application
  run: check --policy p.yaml --format json in
  status: 0
  json: {notices: [{file: in/a.yaml}]}
  says: [2 Argo CD Applications]

- name: an empty List on standard input is an answer
  files: {p.yaml: *private}
  stdin: '{"apiVersion": "v1", "kind": "List", "items": []}'
  run: check --policy p.yaml -
  status: 0

# What the cluster would see.
- name: overlays that move a file to different namespaces
  files:
    p.yaml: {version: 1, rules: [{name: private, exclude: {namespaces: [kube-system]}, networkPolicy: {egress: {allowedCIDRs: []}}}]}
    in/base/a.yaml: {<<: *wide, metadata: {name: a, namespace: kube-system}}
    in/base/kustomization.yaml: {resources: [a.yaml]}
    in/a/kustomization.yaml: {namespace: shop, resources: [../base]}
    in/b/kustomization.yaml: {resources: [../base]}
  run: check --policy p.yaml --format json in
  status: 1
  json: {findings: [{outcome: deny, check: networkpolicy/cidr-not-allowed}]}

- name: a CRD among the inputs gives a kind's scope
  files:
    p.yaml: {version: 1, rules: [{name: owner, match: {kinds: [Widget.example.com, PriorityClass.scheduling.k8s.io]}, exclude: {namespaces: [lab]}, labels: {required: {team: {}}}}]}
    in/crd.yaml: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}
    in/a.yaml: {apiVersion: example.com/v1, kind: Widget, metadata: {name: a, namespace: lab}}
    in/b.yaml: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: b, namespace: lab}}
  run: check --policy p.yaml --format json in
  status: 1
  json: {findings: [{check: label/missing, kind: Widget, namespace: null}, {check: label/missing, kind: PriorityClass, namespace: null}]}

- name: each cluster has its own domain
  files:
    p.yaml: {version: 1, clusterDomain: "${domain}", clusters: {a: {vars: {domain: a.internal}}, b: {vars: {domain: b.internal}}}, rules: [{name: own, destinationRule: {allowedHosts: [cart]}}]}
    a.yaml: {apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: a, namespace: shop}, spec: {host: cart.shop.svc.a.internal}}
  run: check --policy p.yaml --all-clusters --format json a.yaml
  status: 1
  json: {findings: [{check: destinationrule/host-not-allowed, pointer: /spec/host, cluster: b}]}

# Placeholders.
- name: fix writes no value that --var settled
  files:
    p.yaml: {version: 1, rules: [{name: owner, mutate: add, labels: {required: {team: "${namespace}"}}}]}
    a.yaml: {<<: *wide, metadata: {name: a, namespace: "${TEAM}"}}
  run: fix --policy p.yaml --var TEAM=shop a.yaml
  status: 1
  says: [the value that --var gives]
  unchanged: true

- name: fix carves no hole in a block that --var settled
  files:
    p.yaml: {version: 1, rules: [{name: apart, mutate: add, networkPolicy: {egress: {forbiddenCIDRs: [10.9.9.9]}}}]}
    a.yaml: {<<: *wide, spec: {egress: [{to: [{ipBlock: {cidr: "${VPC}"}}]}]}}
  run: fix --policy p.yaml --var VPC=10.0.0.0/8 a.yaml
  status: 1
  unchanged: true

- name: fix writes a value that owes nothing to --var
  files:
    p.yaml: {version: 1, rules: [{name: owner, mutate: add, match: {namespaces: [shop]}, labels: {required: {tier: web}}}]}
    a.yaml: {<<: *wide, metadata: {name: a, namespace: "${TEAM}"}}
  run: |
    fix --policy p.yaml --var TEAM=shop a.yaml
    check --policy p.yaml --var TEAM=shop --format json a.yaml
  status: 0
  json: {findings: []}

# Rules and exceptions that do nothing.
- name: explain says that a rule judges nothing
  files:
    p.yaml: {version: 1, rules: [{name: pools, match: {kinds: [NodePool, NodeClaim.karpenter.sh]}, nodePool: {allowedNodeClasses: [default]}}]}
    a.yaml: {apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: a}}
  run: explain --policy p.yaml a.yaml
  status: 0
  says: [pools judges nothing here]
  lacks: [matches]

- name: exceptions that can never apply
  files:
    p.yaml:
      version: 1
      rules: [{name: sites, hosts: {allowed: ["*.example.com"]}}]
      exceptions:
        - {name: ports, reason: a, rules: [sites], values: {ports: [443]}}
        - {name: catch-all, reason: a, rules: [sites], checks: [host/catch-all], values: {hosts: [a.example.org]}}
        - {name: unused-check, reason: a, rules: [sites], checks: [host/wildcard]}
        - {name: sound, reason: a, rules: [sites], values: {hosts: [a.example.org]}}
    a.yaml: *wide
  run: *check
  status: 0
  json: {notices: [{file: p.yaml}, {file: p.yaml}, {file: p.yaml}]}
  says: [exception ports can never, exception catch-all can never, exception unused-check can never]

# Commands.
- name: a repair that is held back names the check
  files:
    p.yaml: {version: 1, rules: [{name: class, mutate: add, ingress: {allowedClasses: [alb]}}, {name: secure, ingress: {requireTLS: true}}]}
    a.yaml: &web {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop}, spec: {rules: [{host: a.example.com}], tls: [{hosts: [a.example.com]}]}}
  run: fix --policy p.yaml a.yaml
  status: 1
  says: [would break ingress/tls-missing of the rule secure]
  unchanged: true

- name: each cluster's controllers decide the depth of a stored wildcard
  files:
    p.yaml: {version: 1, albClasses: ["${alb}"], clusters: {a: {vars: {alb: other}}, b: {vars: {alb: edge}}}, rules: [{name: owner, hosts: {unique: true}}]}
    facts.yaml: {<<: *web, metadata: {name: web, namespace: pay}, spec: {ingressClassName: edge, rules: [{host: "*.example.com"}]}}
    a.yaml: {<<: *web, spec: {ingressClassName: edge, rules: [{host: a.b.example.com}]}}
  run: check --policy p.yaml --all-clusters --facts facts.yaml --format json a.yaml
  status: 1
  json: {findings: [{check: host/taken, pointer: /spec/rules/0/host, cluster: b}]}

- name: diff names the stored violators in JSON
  files:
    old.yaml: *private
    new.yaml: {version: 1, rules: [{name: private, existing: deny, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]}
    a.yaml: *wide
  run: diff old.yaml new.yaml --format json a.yaml
  status: 1
  json: {changes: [{change: deniedOnUpdate, name: a}]}

- name: init says what it left out and what it could not read
  files:
    in/a.yaml: {<<: *web, metadata: {name: web, namespace: shop, annotations: {nginx.ingress.kubernetes.io/server-snippet: a}}}
    in/b.yaml: {<<: *web, spec: {rules: [{host: "${HOST}"}]}}
    in/c.yaml: {apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: c}}
  run: init in --output -
  status: 0
  says: [left out the starter's rule "no-nginx-snippets", "name: verified-mesh-tls", 1 HelmRelease not rendered, 1 object with a placeholder]

- name: an excepted finding is no SARIF result
  files:
    p.yaml: {<<: *private, exceptions: [{name: all, reason: a, rules: [private]}]}
    a.yaml: *wide
  run: check --policy p.yaml --format sarif a.yaml
  status: 0
  json: {runs: [{results: []}]}

- name: a related field is a location in SARIF
  files:
    p.yaml: {version: 1, rules: [{name: secure, ingress: {requireTLS: true}}]}
    a.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: a, annotations: {nginx.ingress.kubernetes.io/ssl-redirect: "false"}}
      spec: {rules: [{host: a.example.com}], tls: [{hosts: [a.example.com]}]}
  run: check --policy p.yaml --format sarif a.yaml
  status: 1
  json: {runs: [{results: [{locations: [{physicalLocation: {region: {startLine: 4}}}], relatedLocations: [{physicalLocation: {region: {startLine: 3}}}]}]}]}

# A base that several overlays share.
- name: a base is judged in each overlay's namespace, whatever --namespace says
  files:
    p.yaml: &in-prod {version: 1, rules: [{name: private, match: {namespaces: [prod]}, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]}
    k/base/a.yaml: *wide
    k/base/kustomization.yaml: &base {resources: [a.yaml]}
    k/dev/kustomization.yaml: &dev {namespace: dev, resources: [../base]}
    k/prod/kustomization.yaml: &prod {namespace: prod, resources: [../base]}
  run: check --policy p.yaml --format json --namespace dev k
  status: 1
  json: *open
  says: [puts it in the namespace]

- name: a base passes if each of its builds does, and is no rival of itself
  files:
    p.yaml: {version: 1, rules: [{name: other, match: {namespaces: [other]}, ingress: {requireTLS: true}}, {name: unique, hosts: {unique: true}}]}
    k/base/a.yaml: &classless {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: shop}, spec: {rules: [{host: a.example.com}]}}
    k/base/kustomization.yaml: *base
    k/dev/kustomization.yaml: *dev
    k/prod/kustomization.yaml: *prod
  run: check --policy p.yaml --format json k
  status: 0
  json: {findings: []}

- name: fix leaves a base whose builds need different repairs
  files:
    p.yaml: {version: 1, rules: [{name: team, mutate: add, labels: {required: {team: "${namespace}"}}}]}
    k/base/a.yaml: *classless
    k/base/kustomization.yaml: *base
    k/dev/kustomization.yaml: *dev
    k/prod/kustomization.yaml: *prod
  run: fix --policy p.yaml --namespace dev k
  status: 1
  says: [need different repairs]
  unchanged: true

- name: a component sets the namespace
  files:
    p.yaml: *in-prod
    k/a.yaml: *wide
    k/kustomization.yaml: {resources: [a.yaml], components: [../move]}
    move/kustomization.yaml: {kind: Component, namespace: prod}
  run: check --policy p.yaml --format json k move
  status: 1
  json: *open

- name: a kustomization renames its Namespace too
  files:
    p.yaml: {version: 1, rules: [{name: private, match: {namespaceSelector: {matchLabels: {tier: data}}}, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]}
    k/a.yaml: *wide
    k/namespace.yaml: {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: data}}}
    k/kustomization.yaml: {namespace: prod, resources: [a.yaml, namespace.yaml]}
  run: check --policy p.yaml --format json k
  status: 1
  json: *open

- name: a namespace that Flux sets gets a notice
  files:
    p.yaml: *private
    a.yaml: {apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}, spec: {targetNamespace: prod}}
  run: *check
  status: 0
  says: [targetNamespace]

# The default IngressClass.
- name: two default classes in files leave the class unknown
  files:
    p.yaml: &internal-only {version: 1, rules: [{name: class, ingress: {allowedClasses: [internal]}}]}
    in/a.yaml: *classless
    in/dev.yaml: &internal-default {apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: internal, annotations: &is-default {ingressclass.kubernetes.io/is-default-class: "true"}}}
    in/prod.yaml: {<<: *internal-default, metadata: {name: public, annotations: *is-default}}
  run: check --policy p.yaml --format json in
  status: 1
  json: {findings: [{outcome: unknown, check: ingress/class-not-allowed}]}
  says: ["internal, public"]

- name: an input takes the default from a stored class
  files:
    p.yaml: *internal-only
    facts.yaml: *internal-default
    in/a.yaml: *classless
    in/class.yaml: {<<: *internal-default, metadata: {name: internal}}
  run: check --policy p.yaml --format json --facts facts.yaml in
  status: 1
  json: {findings: [{outcome: deny, check: ingress/class-not-allowed, pointer: /spec}]}

- name: a broken class among the facts
  files: {p.yaml: *internal-only, facts.yaml: "kind: IngressClass\nmetadata: [\n", a.yaml: *classless}
  run: check --policy p.yaml --facts facts.yaml a.yaml
  status: 2
  says: [facts.yaml]

# More that would pass in silence.
- name: an ignored file outside any repository
  files: {p.yaml: *private, in/.gitignore: "*secret*\n", in/secret.yaml: *wide, in/b.yaml: *classless}
  run: check --policy p.yaml --format json in
  status: 0
  json: {notices: [{file: in/secret.yaml}]}

- name: a list under the version of a kustomization
  files: {p.yaml: *private, a.yaml: {apiVersion: kustomize.config.k8s.io/v1, kind: List, items: [*wide]}}
  run: *check
  status: 1
  json: *open

- name: an anchor that kubectl ends early
  files:
    p.yaml: *private
    a.yaml: "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata:\n  name: &a?b c\n"
  run: *check
  status: 2
  says: [anchor]

- name: a placeholder in a key matters only where the key could be a forbidden one
  files:
    p.yaml: {version: 1, rules: [{name: snippets, annotations: {forbidden: ["nginx.ingress.kubernetes.io/*-snippet"]}}]}
    a.yaml: {<<: *classless, metadata: {name: a, annotations: {"nginx.ingress.kubernetes.io/${KEY}": a, "example.com/${KEY}": a}}}
  run: *check
  status: 1
  json: {findings: [{outcome: unknown, check: annotation/forbidden, pointer: "/metadata/annotations/nginx.ingress.kubernetes.io~1${KEY}"}]}

- name: diff sees an unknown become a denial
  files:
    old.yaml: {version: 1, rules: [{name: private, match: {namespaceSelector: {matchLabels: {tier: data}}}, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]}
    new.yaml: *private
    a.yaml: *wide
  run: diff old.yaml new.yaml a.yaml
  status: 1
  says: [newly denied]

- name: diff sees that stored objects can be updated again
  files:
    old.yaml: {version: 1, rules: [{name: private, existing: deny, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]}
    new.yaml: *private
    a.yaml: *wide
  run: diff old.yaml new.yaml a.yaml
  status: 0
  says: [can be updated again]

- name: a kind with spaces around it, or in full-width letters
  files:
    p.yaml: *internal-only
    in/a.yaml: {<<: *classless, kind: " Ingress "}
    in/b.yaml: {<<: *classless, kind: Ｉｎｇｒｅｓｓ}
  run: check --policy p.yaml --format json in
  status: 2
  json: {errors: [{file: in/a.yaml}, {file: in/b.yaml}]}
  says: [did you mean Ingress]
