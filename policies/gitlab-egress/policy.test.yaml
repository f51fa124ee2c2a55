# yaml-language-server: $schema=../test.schema.json
version: 1
policy: policy.yaml
facts: namespaces.yaml
cases:
  - name: the gateway, a carved-out internet and the controller's route pass
    object: good.yaml
    user: &controller system:serviceaccount:profiles:controller
  - name: no other namespace opens GitLab, even inside a wider block
    object: bad.yaml#direct
    expect: {deny: [networkpolicy/cidr-forbidden]}
  - name: the gateway opens no other address
    object: bad.yaml#gateway-elsewhere
    expect: {deny: [networkpolicy/cidr-not-allowed]}
  - name: no ports means the retired ones too
    object: bad.yaml#every-port
    expect: {deny: [networkpolicy/cidr-forbidden]}
  - name: nobody else edits a stored route
    object: good.yaml#gitlab
    stored:
      apiVersion: networking.istio.io/v1
      kind: DestinationRule
      metadata: {name: gitlab, namespace: research}
      spec: {host: gitlab.example.com, exportTo: ["."]}
    user: developer
    expect: {deny: [destinationrule/host-forbidden]}
  - name: a wildcard is no way round
    object: bad.yaml#wildcard
    expect: {deny: [destinationrule/host-forbidden]}
  - name: the controller needs the label too
    object: bad.yaml#unlabelled
    user: *controller
    expect: {deny: [destinationrule/host-forbidden]}
  - name: the exception holds on its last day
    object: bad.yaml#legacy
    user: *controller
    date: 2031-06-30
    expect: {excepted: [destinationrule/host-forbidden]}
  - name: and not on the next
    object: bad.yaml#legacy
    user: *controller
    date: 2031-07-01
    expect: {deny: [destinationrule/host-forbidden]}
  - name: no ServiceEntry names GitLab where the label is missing
    object: bad.yaml#entry-by-name
    expect: {deny: [host/forbidden, networkpolicy/domain-not-allowed]}
  - name: nor gives its address to another name
    object: bad.yaml#entry-by-address
    expect: {deny: [networkpolicy/cidr-forbidden, networkpolicy/cidr-not-allowed]}
  - name: nor leads to the gateway
    object: bad.yaml#entry-to-the-gateway
    expect: {deny: [networkpolicy/domain-not-allowed]}
  - name: no VirtualService takes GitLab's host, or attaches to the gateway
    object: bad.yaml#route-for-gitlab
    expect: {deny: [host/forbidden, ingress/gateway-not-allowed]}
  - name: nor routes to the gateway
    object: bad.yaml#route-to-the-gateway
    expect: {deny: [expression/own-destinations]}
  - name: no NetworkPolicy opens the gateway by its namespace
    object: bad.yaml#to-the-gateway
    expect: {deny: [expression/not-to-the-gateway]}
  - name: nor by its pods' labels
    object: bad.yaml#to-every-namespace
    expect: {deny: [expression/not-to-the-gateway]}
  - name: nor by its pods' addresses
    object: bad.yaml#to-the-pod-range
    expect: {deny: [networkpolicy/cidr-forbidden]}
  - name: a namespace needs a default deny
    object: bad.yaml#open
    expect: {deny: [networkpolicy/not-isolated]}
