# One object of each kind that opens traffic, which a real API server takes. Each opens 10.0.1.0/24, at `field`.
- field: spec.egress[0].toCIDR[0]
  apiVersion: cilium.io/v2
  kind: CiliumNetworkPolicy
  spec: &cilium {endpointSelector: {matchLabels: {app: cilium}}, egress: [{toCIDR: [10.0.1.0/24]}]}
- {field: "spec.egress[0].toCIDR[0]", apiVersion: cilium.io/v2, kind: CiliumClusterwideNetworkPolicy, spec: *cilium}
- field: &nets spec.egress[0].destination.nets[0]
  apiVersion: projectcalico.org/v3
  kind: NetworkPolicy
  spec: &calico {selector: has(calico), types: [Egress], egress: [{action: Allow, destination: {nets: [10.0.1.0/24]}}]}
- {field: *nets, apiVersion: projectcalico.org/v3, kind: GlobalNetworkPolicy, spec: *calico}
- {field: *nets, apiVersion: crd.projectcalico.org/v1, kind: NetworkPolicy, spec: *calico}
- {field: *nets, apiVersion: crd.projectcalico.org/v1, kind: GlobalNetworkPolicy, spec: *calico}
- {field: "spec.nets[0]", apiVersion: projectcalico.org/v3, kind: NetworkSet, spec: &set {nets: [10.0.1.0/24]}}
- {field: "spec.nets[0]", apiVersion: projectcalico.org/v3, kind: GlobalNetworkSet, spec: *set}
- {field: "spec.nets[0]", apiVersion: crd.projectcalico.org/v1, kind: NetworkSet, spec: *set}
- {field: "spec.nets[0]", apiVersion: crd.projectcalico.org/v1, kind: GlobalNetworkSet, spec: *set}
- field: &networks spec.egress[0].to[0].networks[0]
  apiVersion: policy.networking.k8s.io/v1alpha2
  kind: ClusterNetworkPolicy
  spec: &tiered {tier: Admin, priority: 1, subject: &b {namespaces: {matchLabels: {kubernetes.io/metadata.name: b}}}, egress: [{action: Accept, to: &to [{networks: [10.0.1.0/24]}]}]}
- {field: *networks, apiVersion: networking.k8s.aws/v1alpha1, kind: ClusterNetworkPolicy, spec: *tiered}
- {field: *networks, apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, spec: {priority: 2, subject: *b, egress: &allow [{action: Allow, to: *to}]}}
- {field: *networks, apiVersion: policy.networking.k8s.io/v1alpha1, kind: BaselineAdminNetworkPolicy, spec: {subject: *b, egress: *allow}}
- field: spec.egress[0].to[0].ipBlock.cidr
  apiVersion: networking.k8s.aws/v1alpha1
  kind: ApplicationNetworkPolicy
  spec: {podSelector: {matchLabels: {app: eks}}, policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: 10.0.1.0/24}}]}]}
- field: spec.addresses[0]
  apiVersion: networking.istio.io/v1
  kind: ServiceEntry
  spec: {hosts: [db.example.com], addresses: [10.0.1.0/24], ports: [{number: 5432, name: db, protocol: TCP}]}
