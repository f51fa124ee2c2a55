- name: a namespace that was open in the baseline is a warning
  files: &open
    p.yaml: &policy {version: 1, covers: [cilium, calico, adminNetworkPolicy], rules: [&rule {name: closed, networkPolicy: {egress: {requireIsolation: true}}}]}
    in/shop.yaml: &shop {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenant: "true"}}}
  committed: {in/new.yaml: {<<: *shop, metadata: {name: new}}}
  run: check --policy p.yaml --format json --baseline git:HEAD in
  status: 1
  json: {findings: [{outcome: warn, check: networkpolicy/not-isolated, name: shop, pointer: /metadata/name}, {outcome: deny, name: new}]}

- name: another cluster's default deny is no part of the baseline
  files: {<<: *open, other/deny.yaml: &deny {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny, namespace: shop}, spec: {podSelector: {}, policyTypes: [Egress]}}}
  committed: {}
  run: check --policy p.yaml --baseline git:HEAD in
  status: 0
  says: [already stored]

- name: under --as-walked it is a notice
  files: *open
  run: check --policy p.yaml --format json --as-walked in/shop.yaml
  status: 0
  json: {findings: [], notices: [{file: in/shop.yaml}]}
  says: [networkpolicy/not-isolated]

- name: a policy among the facts counts
  files: {<<: *open, facts.yaml: *deny}
  run: check --policy p.yaml --facts facts.yaml in
  status: 0

- name: unless the inputs replace it
  files: {<<: *open, facts.yaml: *deny, in/deny.yaml: &gutted {<<: *deny, spec: {podSelector: {}}}}
  run: check --policy p.yaml --format json --facts facts.yaml in
  status: 1
  json: &denied {findings: [{outcome: deny, check: networkpolicy/not-isolated, name: shop, pointer: /metadata/name}]}

- name: or the change takes it out of them
  files: {<<: *open, facts.yaml: *deny, in/deny.yaml: *deny}
  committed: {in/deny.yaml: ""}
  run: check --policy p.yaml --format json --facts facts.yaml --baseline git:HEAD in
  status: 1
  json: *denied
  says: [loses its last egress isolation]

- name: a policy that states no namespace leaves it unknown
  files: {<<: *open, in/deny.yaml: &anywhere {<<: *deny, metadata: {name: deny}}}
  run: &check check --policy p.yaml --format json in
  status: 1
  json: {findings: [{outcome: unknown, check: networkpolicy/not-isolated, help: pass --namespace}]}

- name: a base isolates the namespace of each overlay
  files:
    p.yaml: *policy
    in/base/kustomization.yaml: {resources: [namespace.yaml, deny.yaml]}
    in/base/namespace.yaml: {<<: *shop, metadata: {name: replaced}}
    in/base/deny.yaml: *anywhere
    in/a/kustomization.yaml: {namespace: a, resources: [../base]}
    in/b/kustomization.yaml: {namespace: b, resources: [../base]}
  run: *check
  status: 0

- name: with no Namespace object nothing passes in silence
  files: {p.yaml: *policy, in/deny.yaml: *gutted}
  run: *check
  status: 0
  says: [isolation is not judged]

- name: the rule selects the namespace by its own labels, whatever its kinds are
  files:
    <<: *open
    p.yaml: {<<: *policy, rules: [{<<: *rule, match: {kinds: [NetworkPolicy], namespaceSelector: {matchLabels: {tenant: "true"}}}}]}
    in/system.yaml: {<<: *shop, metadata: {name: system}}
  run: *check
  status: 1
  json: *denied

- name: an exception for one direction
  files:
    <<: *open
    p.yaml:
      <<: *policy
      rules: [{<<: *rule, networkPolicy: {egress: {requireIsolation: true}, ingress: {requireIsolation: true}}}]
      exceptions: [{name: public, reason: Tests., rules: [closed], match: {kinds: [Namespace.core], namespaces: [shop]}, values: {strings: [ingress]}}]
  run: *check
  status: 1
  json: {findings: [{outcome: deny, check: networkpolicy/not-isolated}, {outcome: excepted, exception: public}]}

- name: a kind that is not covered isolates nothing
  files:
    <<: *open
    p.yaml: {<<: *policy, covers: []}
    in/deny.yaml: &cilium {apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: deny, namespace: shop}, spec: {endpointSelector: {}, egress: [{}]}}
  run: *check
  status: 1
  json: *denied
  says: [does not cover cilium]

- name: none of these isolates
  files:
    <<: *open
    in/empty.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [], ingress: [{}]}}
    in/off.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{}], enableDefaultDeny: {egress: false}}}
    in/invalid.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEndpoints: [{}], toEntities: [host]}]}}
    in/account.yaml: {<<: *cilium, spec: {endpointSelector: {matchLabels: {io.cilium.k8s.policy.serviceaccount: default}}, egress: [{}]}}
    in/nodes.yaml: {<<: *cilium, kind: CiliumClusterwideNetworkPolicy, spec: {nodeSelector: {}, egress: [{}]}}
    in/going.yaml: {<<: *deny, metadata: {name: going, namespace: shop, deletionTimestamp: "2030-01-01T00:00:00Z"}}
    in/most.yaml: {<<: *deny, spec: {podSelector: {matchExpressions: [{key: open, operator: DoesNotExist}]}, policyTypes: [Egress]}}
    in/tier.yaml: &calico {apiVersion: projectcalico.org/v3, kind: GlobalNetworkPolicy, metadata: {name: deny}, spec: {tier: early, types: [Egress]}}
    in/hosts.yaml: {<<: *calico, spec: {doNotTrack: true, types: [Egress]}}
    in/ingress.yaml: {<<: *calico, spec: {}}
    in/dropped.yaml: {<<: *calico, spec: {egress: [{action: Deny, destination: {ports: [22]}}]}}
    in/others.yaml: {<<: *calico, spec: {namespaceSelector: "!has(tenant)", types: [Egress]}}
    in/ipv4.yaml: &admin {apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: deny}, spec: {priority: 5, subject: {namespaces: {}}, egress: [{action: Deny, to: [{networks: [0.0.0.0/0]}]}]}}
  run: *check
  status: 1
  json: *denied

- name: Calico's usual default deny
  files: {<<: *open, in/deny.yaml: {<<: *calico, spec: {namespaceSelector: "has(projectcalico.org/name) && projectcalico.org/name not in {'kube-system'}", types: [Ingress, Egress]}}}
  run: *check
  status: 0

- name: another tier that ends in a Deny
  files: {<<: *open, in/deny.yaml: {<<: *calico, spec: {tier: early, egress: [{action: Deny}]}}}
  run: *check
  status: 0

- name: an admin policy that denies every address
  files: &by-admin {<<: *open, in/deny.yaml: {<<: *admin, spec: {priority: 5, subject: {namespaces: {matchLabels: {tenant: "true"}}}, egress: [{action: Deny, to: [{networks: [0.0.0.0/0, "::/0"]}]}]}}}
  run: *check
  status: 0

- name: unless an earlier one passes some
  files: {<<: *by-admin, in/pass.yaml: {<<: *admin, metadata: {name: pass}, spec: {priority: 1, subject: {namespaces: {}}, egress: [{action: Pass, to: [{networks: [0.0.0.0/0]}]}]}}}
  run: *check
  status: 1
  json: *denied

- name: init enforces what most namespaces have, and records the rest
  files: &most
    in/namespaces.yaml: {apiVersion: v1, kind: NamespaceList, items: [{metadata: {name: shop}}, {metadata: {name: bank}}, {metadata: {name: legacy}}]}
    in/shop.yaml: *deny
    in/bank.yaml: {<<: *cilium, metadata: {name: deny, namespace: bank}, spec: {endpointSelector: {}, egress: [{toFQDNs: [{matchPattern: "api-*.example.com"}]}, {toServices: [{k8sService: {namespace: bank, serviceName: db}}]}]}}
  run: init --output - in
  status: 0
  says: ["covers: [cilium]", "*.example.com", bank/db, "namespaces: [legacy]", "mode: audit", ingress isolation is missing in 3 of 3 namespaces]

- name: and its policy denies nothing
  files: *most
  run: "init in\ncheck --policy fleetgate.yaml --format json in"
  status: 0
  json:
    findings:
      - {outcome: excepted, rule: egress-isolation, name: legacy}
      - {outcome: excepted, check: networkpolicy/indirect-peer}
      - {outcome: audit, rule: ingress-isolation, name: shop}
      - {outcome: audit, name: bank}
      - {outcome: audit, name: legacy}

- name: diff shows the namespaces that a new requirement denies
  files: {<<: *open, old.yaml: {version: 1, rules: [{name: closed, networkPolicy: {egress: {forbiddenPorts: [22]}}}]}}
  run: diff old.yaml p.yaml in
  status: 1
  says: ["newly denied: Namespace shop"]

- name: a loss in a namespace that has no object is a notice
  files: {<<: *open, in/deny.yaml: *deny, in/other.yaml: {<<: *deny, metadata: {name: deny, namespace: other}}}
  committed: {in/other.yaml: ""}
  run: check --policy p.yaml --format json --baseline git:HEAD in
  status: 0
  json: {findings: [], notices: [{}]}
  says: ['other\" loses its last egress isolation']

- name: a namespace that goes with its policy is none
  files: {<<: *open, in/deny.yaml: *deny, in/other.yaml: {apiVersion: v1, kind: List, items: [{<<: *shop, metadata: {name: other}}, {<<: *deny, metadata: {name: deny, namespace: other}}]}}
  committed: {in/other.yaml: ""}
  run: check --policy p.yaml --format json --baseline git:HEAD in
  status: 0
  json: {findings: [], notices: []}

- name: two clusters in one run get a notice
  files: {<<: *open, in/deny.yaml: *deny, in/staging/shop.yaml: *shop}
  run: *check
  status: 0
  says: [was read 2 times]

- name: nor does any policy that Cilium refuses isolate
  files:
    <<: *open
    in/except.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toCIDRSet: [{cidr: 10.0.0.0/16, except: [11.0.0.0/8]}]}]}}
    in/regex.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEndpoints: [{}], toPorts: [{ports: &web [{port: "80", protocol: TCP}], rules: {http: [{path: "*"}]}}]}]}}
    in/udp.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEndpoints: [{}], toPorts: [{ports: [{port: "80"}], rules: {http: [{}]}}]}]}}
    in/values.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEndpoints: [{matchExpressions: [{key: a, operator: In}]}]}]}}
    in/key.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEndpoints: [{matchLabels: {"a b": c}}]}]}}
    in/icmp.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{icmps: [{fields: [{type: PacketTooBig}]}]}]}}
    in/other-spec.yaml: {<<: *cilium, specs: [{endpointSelector: {}}]}
  run: *check
  status: 1
  json: *denied

- name: one with rules for DNS and HTTP that it takes does
  files:
    <<: *open
    in/deny.yaml:
      <<: *cilium
      spec:
        endpointSelector: {}
        egress:
          - toEndpoints: [{matchLabels: {"k8s:io.cilium.k8s.namespace.labels.kubernetes.io/metadata.name": kube-system, k8s-app: kube-dns}}]
            toPorts: [{ports: [{port: "53", protocol: ANY}], rules: {dns: [{matchPattern: "*"}]}}]
          - toEndpoints: [{}]
            toPorts: [{ports: *web, rules: {http: [{method: GET|PUT, path: '/api/v[0-9]{1,2}/(?:a|b)/.*\.json'}]}}]
  run: *check
  status: 0

- name: explain says that the rule judges a Namespace
  files: *open
  run: explain --policy p.yaml in/shop.yaml
  status: 0
  says: ["closed matches, in deny mode"]

- name: init's exception holds what a rule's notPorts leaves
  files: {in/a.yaml: {<<: *calico, spec: {egress: [{action: Deny, protocol: UDP, destination: {ports: [5]}}, {action: Allow, protocol: UDP}, {action: Allow, protocol: TCP, destination: {notPorts: [600]}}]}}}
  run: "init in\ncheck --policy fleetgate.yaml in"
  status: 0
