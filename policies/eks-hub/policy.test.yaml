# yaml-language-server: $schema=../test.schema.json
version: 1
policy: policy.yaml
cluster: hub
cases:
  - name: closed clusters and known admins pass
    object: good.yaml
  - name: the inventory passes its own rule
    object: inventory.yaml
  - name: audit logs are required
    object: bad.yaml#no-logs
    expect: {deny: [expression/audit-logs]}
  - name: public with no CIDRs is the world
    object: bad.yaml#public
    expect: {deny: [expression/not-public]}
  - name: so is saying nothing
    object: bad.yaml#nothing-said
    expect: {deny: [expression/not-public]}
  - name: and so are two halves
    object: bad.yaml#two-halves
    expect: {deny: [expression/not-public]}
  - name: an outside account is no admin
    object: bad.yaml#outside-admin
    expect: {deny: [expression/known-admin]}
  - name: a development account is no admin of a production cluster
    object: bad.yaml#dev-admin-of-prod
    expect: {deny: [expression/known-admin]}
  - name: nor does it get there through a group
    object: bad.yaml#dev-group-in-prod
    expect: {deny: [expression/known-admin]}
  - name: nor through a user name
    object: bad.yaml#dev-user-in-prod
    expect: {deny: [expression/known-admin]}
  - name: nor through a reference
    object: bad.yaml#dev-admin-by-reference
    expect: {deny: [expression/known-admin]}
  - name: nor by calling that cluster development
    object: bad.yaml#shop-prod
    expect: {deny: [expression/same-environment]}
  - name: nor before that cluster is in the inventory
    object: bad.yaml#dev-admin-of-new-prod
    facts: new-spoke.yaml
    expect: {deny: [expression/known-admin]}
  - name: nor by holding that cluster
    object: bad.yaml#prod-in-dev-account
    expect: {deny: [expression/own-account]}
  - name: nor by owning its namespace
    object: bad.yaml#new-cluster-in-dev-account
    facts: namespaces.yaml
    expect: {deny: [expression/known-admin]}
  - name: though it may own a new development cluster
    object: namespaces.yaml#own-dev-admin
    facts: namespaces.yaml
  - name: a new spoke joins in one change
    object: new-spoke.yaml
    facts: new-spoke.yaml
  - name: a cluster Secret carries its labels
    object: bad.yaml#no-tenant
    expect: {deny: [label/missing]}
