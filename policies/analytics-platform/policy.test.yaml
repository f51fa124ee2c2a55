# yaml-language-server: $schema=../test.schema.json
version: 1
policy: policy.yaml
cluster: dev
cases:
  - name: each kind of pool at its limit, and each site at its address
    object: good.yaml
  - name: production has its own zone and addresses
    object: good.yaml#portal
    cluster: prod
    expect: {deny: [host/not-allowed, ingress/dns-target-not-allowed]}
  - name: leaving GPUs unmentioned does not get them
    object: bad.yaml#unmentioned-gpus
    expect: {deny: [nodepool/requirement-not-allowed]}
  - name: an unclassified pool has six nodes
    object: bad.yaml#seven-nodes
    expect: {deny: [nodepool/limit-exceeded]}
  - name: a GPU pool has three
    object: bad.yaml#four-gpu-nodes
    expect: {deny: [nodepool/limit-exceeded]}
  - name: a protected four-GPU pool has one
    object: bad.yaml#two-big-gpu-nodes
    expect: {deny: [nodepool/limit-exceeded]}
  - name: a protected pool needs its taint
    object: bad.yaml#untainted
    expect: {deny: [nodepool/taint-missing]}
  - name: there is no third classification
    object: bad.yaml#secret
    expect: {deny: [nodepool/label-missing]}
  - name: the general class keeps to its address
    object: bad.yaml#general-on-protected
    expect: {deny: [ingress/dns-target-not-allowed]}
  - name: so does the Kubeflow class
    object: bad.yaml#kubeflow-on-general
    expect: {deny: [ingress/dns-target-not-allowed]}
  - name: and the authenticated class
    object: bad.yaml#authenticated-on-general
    expect: {deny: [ingress/dns-target-not-allowed]}
  - name: the protected class serves only protected sites
    object: bad.yaml#plain-site-in-protected
    expect: {deny: [host/not-allowed]}
  - name: and no other class serves them
    object: bad.yaml#protected-site-in-general
    expect: {deny: [host/forbidden]}
  - name: an nginx class needs a source list
    object: bad.yaml#open-to-all
    expect: {deny: [ingress/source-not-allowed]}
  - name: a VirtualService cannot put a protected host on the general gateway
    object: bad.yaml#protected-host-from-outside
    expect: {deny: [host/forbidden]}
  - name: nor can one in a protected namespace
    object: bad.yaml#protected-host-from-inside
    expect: {deny: [ingress/gateway-not-allowed]}
  - name: nor one that takes every host
    object: bad.yaml#every-host
    expect: {deny: [host/catch-all]}
  - name: a tenant has no Gateway of its own
    object: bad.yaml#own-gateway
    expect: {deny: [ingress/class-not-allowed]}
  - name: a pod outside the protected namespaces stays off their nodes
    object: bad.yaml#protected-toleration
    expect: {deny: [expression/no-protected-toleration]}
  - name: a toleration with no key is no way round
    object: bad.yaml#every-toleration
    expect: {deny: [expression/no-protected-toleration]}
  - name: nor is one for any value, in a workload
    object: bad.yaml#any-classification
    expect: {deny: [expression/no-protected-toleration]}
