# yaml-language-server: $schema=../test.schema.json
version: 1
policy: policy.yaml
cases:
  - name: the four pools and the mirrors pass
    object: good.yaml
  - name: an admin address reaches port 22
    object:
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: ssh, namespace: agents}
      spec:
        podSelector: {}
        ingress: [{from: [{ipBlock: {cidr: 198.51.100.7/32}}], ports: [{port: 22}]}]
    expect: {excepted: [networkpolicy/port-forbidden]}
  - name: pools are all spot
    object: bad.yaml#on-demand
    expect: {deny: [nodepool/requirement-not-allowed]}
  - name: Linux consolidates after a minute
    object: bad.yaml#slow-linux
    expect: {deny: [nodepool/duration-out-of-range]}
  - name: the bom pool needs its taint under any name
    object: bad.yaml#renamed
    expect: {deny: [nodepool/taint-missing]}
  - name: Windows consolidates after 30 minutes
    object: bad.yaml#hasty-windows
    expect: {deny: [nodepool/duration-out-of-range]}
  - name: Windows 2019 needs its own taint
    object: bad.yaml#2019-as-2022
    expect: {deny: [nodepool/taint-missing]}
  - name: so does Windows 2022
    object: bad.yaml#2022-as-2019
    expect: {deny: [nodepool/taint-missing]}
  - name: the third outbound list is no admin
    object: bad.yaml#ssh-from-ci
    expect: {deny: [networkpolicy/port-forbidden]}
  - name: egress keeps to the listed services
    object: bad.yaml#elsewhere
    expect: {deny: [networkpolicy/cidr-not-allowed]}
