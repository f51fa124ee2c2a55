- name: a repository of policies alone has stand-ins
  files: &alone
    in/db.yaml: &db
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: db, namespace: shop}
      spec: {podSelector: {matchLabels: {app: db}}, ingress: [{from: [{podSelector: {matchLabels: {app: api}}}], ports: [{port: 5432}]}]}
  run: reach --from shop/* --to shop/* --port 5432 --format json in
  status: 0
  json:
    connections:
      - {from: {kind: null, name: null, namespace: shop, selector: app=api}, to: {selector: app=db}, because: [{name: db, pointer: /spec/ingress/0, file: in/db.yaml}]}
      - {from: {selector: app=api}, to: {selector: ""}, because: []}
      - {from: {selector: app=db}, to: {selector: ""}}
      - {from: {selector: app=db}, to: {selector: app=api}}
      - {from: {selector: ""}, to: {selector: app=api}}

- name: a new selector is no new pod
  files: *alone
  committed: {in/web.yaml: {<<: *db, metadata: {name: web, namespace: shop}, spec: {podSelector: {matchLabels: {app: web}}, policyTypes: [Egress]}}}
  run: reach --baseline git:HEAD --to 8.8.8.8 --format json in
  status: 0
  json: {connections: [{change: removed, from: {selector: app=web}, to: {cidrs: [8.8.8.8/32]}, ports: [1-65535/TCP, 1-65535/UDP, 1-65535/SCTP]}]}

- name: a pod whose owner is in the input is no workload, and no policy binds one on the host's network
  files: &shop
    in/deny.yaml: &deny {<<: *db, metadata: {name: deny, namespace: shop}, spec: {podSelector: {}, policyTypes: [Ingress, Egress]}}
    in/api.yaml: &api {apiVersion: apps/v1, kind: Deployment, metadata: {name: api, namespace: shop}, spec: {template: {metadata: {labels: {app: api}}}}}
    in/pods.yaml:
      apiVersion: v1
      kind: PodList
      items:
        - {metadata: {name: owned, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: api}]}, spec: {hostNetwork: true}}
        - {metadata: {name: agent, namespace: shop, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: gone}]}, spec: {hostNetwork: true}}
  run: reach --to 8.8.8.8 --format json in
  status: 0
  json: {connections: [{from: {kind: Pod, name: agent}, certain: true, because: []}]}

- name: a name is an end of its own
  files: &named
    in/api.yaml: *api
    in/names.yaml: &cilium {apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: names, namespace: shop}, spec: {endpointSelector: {}, egress: [{toFQDNs: [{matchName: a.example.com}, {matchPattern: "**.example.org"}]}]}}
  run: reach --from shop/api --format json in
  status: 0
  json: {connections: [{to: {domains: [a.example.com, "**.example.org"]}, certain: true}]}

- name: and may resolve to the address that is asked for
  files: *named
  run: &address reach --to 8.8.8.8 --format json in
  status: 0
  json: &doubtful {connections: [{from: {name: api}, to: {cidrs: [8.8.8.8/32]}, certain: false}]}
  says: [may resolve to it]

- name: an indirect peer is not certain
  files: &group {<<: *named, in/names.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toCIDRSet: [{cidrGroupRef: a}]}]}}}
  run: *address
  status: 0
  json: *doubtful
  says: [set elsewhere]

- name: another one is an added connection
  files: *group
  committed: {in/names.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toCIDRSet: [{cidrGroupRef: b}]}]}}}
  run: reach --baseline git:HEAD --format json in
  status: 1
  json: {connections: [{change: added, certain: false}, {change: removed, certain: false}]}

- name: a placeholder is not certain
  files: {<<: *named, in/names.yaml: {<<: *deny, spec: {podSelector: {}, egress: [{to: [{ipBlock: {cidr: "${VPC}"}}]}]}}}
  run: *address
  status: 0
  json: *doubtful
  says: ["${VPC}"]

- name: nor is a policy that its plugin may ignore
  files: {<<: *named, in/names.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEndpoints: [{}], toEntities: [host]}]}}}
  run: *address
  status: 0
  json: *doubtful
  says: [may be ignored]

- name: nor are two admin policies of one priority
  files:
    in/api.yaml: *api
    in/a.yaml: &admin {apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: a}, spec: {priority: 1, subject: {namespaces: {}}, egress: [{action: Deny, to: [{networks: [8.0.0.0/8]}]}]}}
    in/b.yaml: {<<: *admin, metadata: {name: b}, spec: {priority: 1, subject: {namespaces: {}}, egress: [{action: Allow, to: [{networks: [8.8.0.0/16]}]}]}}
  run: *address
  status: 0
  json: *doubtful
  says: [the same priority]

- name: nor are the labels of a namespace that is not in the input
  files: &teams
    in/api.yaml: *api
    in/a.yaml: {<<: *admin, spec: {priority: 1, subject: {namespaces: {matchLabels: {team: a}}}, egress: [{action: Deny, to: [{networks: [8.0.0.0/8]}]}]}}
    facts.yaml: {apiVersion: v1, kind: NamespaceList, items: [{metadata: {name: shop, labels: {team: a}}}, {metadata: {name: other}}]}
  run: *address
  status: 0
  json: *doubtful

- name: facts settle those, and add no end
  files: *teams
  run: reach --to 8.8.8.8 --facts facts.yaml in
  status: 0
  says: [No such connection is allowed.]

- name: a network of the policy, and a mesh
  files:
    in/api.yaml: *api
    in/entry.yaml: {apiVersion: networking.istio.io/v1, kind: ServiceEntry, metadata: {name: a, namespace: shop}, spec: {hosts: [a.example.com]}}
    p.yaml: {version: 1, networks: {vpc: [10.0.0.0/16]}, rules: [{name: r, networkPolicy: {egress: {allowedCIDRs: [vpc]}}}]}
  run: reach --policy p.yaml --to vpc --port 53/UDP,80-81 --format json in
  status: 0
  json: {connections: [{to: {cidrs: [10.0.0.0/16]}, ports: [80-81/TCP, 53/UDP]}], notices: [{}]}
  says: [a service mesh is present]

- name: an end that is none
  files: *shop
  run: reach --to shop --format json in
  status: 2
  json: {connections: [], errors: [{}]}
  says: [NAMESPACE/*]

- name: a name that matches nothing is said
  files: *shop
  run: reach --from shop/apy in
  status: 0
  says: [--from matches no workload]

- name: a file that cannot be read
  files: {<<: *shop, in/broken.yaml: "kind: NetworkPolicy\nspec: [\n"}
  run: reach --from shop/api in
  status: 2
  says: [as far as the input could be read, in/broken.yaml]

- name: a name stays text in Markdown
  files: &odd {in/api.yaml: {<<: *api, metadata: {name: "a|`b\"]\\N\n@c", namespace: shop}}}
  run: reach --to 8.8.8.8 --format markdown in
  status: 0
  says: ['| `` shop/a\|`b"]\N\n@c (Deployment) `` | `8.8.8.8/32` | `all ports` |']

- name: and in a picture
  files: *odd
  run: reach --to 8.8.8.8 --format dot in
  status: 0
  says: ['[label="shop/a|`b\"]\\N\\n@c\n(Deployment)"]', n0_0 -> n0_1]

- name: the labels that controllers add
  files:
    in/job.yaml: {apiVersion: batch/v1, kind: Job, metadata: {name: backup, namespace: shop}, spec: {template: {}}}
    in/db.yaml: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop}, spec: {template: {}}}
    in/deny.yaml: *deny
    in/of-job.yaml: &out {<<: *db, metadata: {name: job, namespace: shop}, spec: {podSelector: {matchLabels: {batch.kubernetes.io/job-name: backup}}, egress: [{}]}}
    in/of-first.yaml: {<<: *out, metadata: {name: first, namespace: shop}, spec: {podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: db-0, apps.kubernetes.io/pod-index: "0"}}, egress: [{}]}}
  run: *address
  status: 0
  json: {connections: [{from: {kind: Job}, certain: true}, {from: {kind: StatefulSet}, certain: false}]}

- name: a namespace does not go with its last policy
  files: {in/deny.yaml: *deny, in/other.yaml: {<<: *deny, metadata: {name: deny, namespace: other}}}
  committed: {in/deny.yaml: ""}
  run: reach --baseline git:HEAD --to 8.8.8.8 --format json in
  status: 1
  json: {connections: [{change: added, from: {namespace: shop, selector: ""}, because: []}]}

- name: a selector that changes is a change, though neither is certain
  files: {in/api.yaml: *api, in/db.yaml: {<<: *api, metadata: {name: db, namespace: data}}, in/to.yaml: {<<: *deny, spec: {podSelector: {}, egress: [{to: [{namespaceSelector: {matchLabels: {team: a}}}]}]}}}
  committed: {in/to.yaml: {<<: *deny, spec: {podSelector: {}, egress: [{to: [{namespaceSelector: {matchLabels: {team: b}}}]}]}}}
  run: reach --baseline git:HEAD --format json in
  status: 1
  json: {connections: [{change: added, to: {name: db}, certain: false}, {change: removed, certain: false}]}

- name: the same doubt is none
  files: *group
  committed: {in/names.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{}, {toCIDRSet: [{cidrGroupRef: a}]}]}}}
  run: reach --baseline git:HEAD in
  status: 0
  says: [No connection is added or removed.]

- name: the API server may have the address
  files: {<<: *named, in/names.yaml: {<<: *cilium, spec: {endpointSelector: {}, egress: [{toEntities: [kube-apiserver]}]}}}
  run: *address
  status: 0
  json: *doubtful

- name: Calico's policies of two tiers are two, and one in both groups is one
  files:
    in/api.yaml: *api
    in/a.yaml: &calico {apiVersion: projectcalico.org/v3, kind: GlobalNetworkPolicy, metadata: {name: early.out}, spec: {tier: early, egress: [{action: Allow, destination: {nets: [8.8.8.8]}}, {action: Pass}]}}
    in/b.yaml: {<<: *calico, metadata: {name: out}, spec: &closed {types: [Egress]}}
    in/c.yaml: {<<: *calico, apiVersion: crd.projectcalico.org/v1, metadata: {name: default.out}, spec: *closed}
    in/tier.yaml: {apiVersion: projectcalico.org/v3, kind: Tier, metadata: {name: early}, spec: {order: 10}}
  run: reach --from shop/api --format json in
  status: 0
  json: {connections: [{to: {cidrs: [8.8.8.8/32]}, certain: true, because: [{name: early.out}]}], notices: []}

- name: a row names a whole namespace only if it reaches all of it
  files:
    in/pods.yaml: {apiVersion: v1, kind: PodList, items: [{metadata: {name: a, labels: {a: ""}}}, {metadata: {name: b}}, {metadata: {name: c}}, {metadata: {name: d, labels: {d: ""}}}]}
    in/out.yaml: {<<: *db, metadata: {name: out}, spec: {podSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}, policyTypes: [Egress]}}
    in/in.yaml: {<<: *db, metadata: {name: in}, spec: {podSelector: {matchLabels: {d: ""}}}}
  run: reach --namespace shop --from shop/a in
  status: 0
  says: ["shop/{a, b, c}"]
  lacks: [4 workloads]
