# yaml-language-server: $schema=../test.schema.json
version: 1
policy: policy.yaml
cases:
  - name: the office Gateway, a route on each Gateway, and a plain Service
    object: good.yaml
  - name: the public Gateway admits everyone
    object: public.yaml
    expect: {excepted: [ingress/source-not-allowed]}
  - name: a route keeps to its namespace's zone
    object: bad.yaml#foreign-host
    expect: {deny: [host/not-allowed]}
  - name: and names its hosts
    object: bad.yaml#every-host
    expect: {deny: [host/catch-all]}
  - name: and its listener
    object: bad.yaml#every-listener
    expect: {deny: [ingress/gateway-not-allowed]}
  - name: only a public namespace uses the public Gateway
    object: bad.yaml#gone-public
    expect: {deny: [ingress/gateway-not-allowed]}
  - name: a tenant has no Gateway of its own
    object: bad.yaml#own-gateway
    expect: {deny: [ingress/class-not-allowed]}
  - name: nor a balancer
    object: bad.yaml#database
    expect: {deny: [service/type-not-allowed]}
  - name: any other Gateway is for the office
    object: bad.yaml#open-gateway
    expect: {deny: [ingress/source-not-allowed]}
