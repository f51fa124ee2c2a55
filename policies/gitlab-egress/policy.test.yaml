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
