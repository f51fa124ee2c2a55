- kind: Ingress
  policy:
    rules: [{name: keys, annotations: {forbidden: ["*/*-snippet"]}, labels: {forbidden: ["platform.example.com/*"], required: {tier: [web]}}}]
  cases:
    - {name: a forbidden annotation, metadata: &snippet {labels: {tier: web}, annotations: {example.com/a-snippet: a}}, deny: [annotation/forbidden], at: [/metadata/annotations/example.com~1a-snippet]}
    - {name: a forbidden label, metadata: {labels: {tier: web, platform.example.com/trusted: a}}, deny: [label/forbidden], at: [/metadata/labels/platform.example.com~1trusted]}
    - {name: a missing label, deny: [label/missing], at: [/metadata]}
    - {name: a label with another value, metadata: {labels: {tier: db}}, deny: [label/value-not-allowed], at: [/metadata/labels/tier]}
    - {name: a forbidden annotation is kept, old: {metadata: *snippet}, metadata: *snippet, spec: {ingressClassName: nginx}, warn: [annotation/forbidden], at: [/metadata/annotations/example.com~1a-snippet]}
    - {name: a forbidden annotation is changed, old: {metadata: *snippet}, metadata: {labels: {tier: web}, annotations: {example.com/a-snippet: b}}, deny: [annotation/forbidden], at: [/metadata/annotations/example.com~1a-snippet]}
    - name: a planned manifest that is not known yet
      document:
        format_version: "1.2"
        terraform_version: 1.9.0
        resource_changes: [{address: kubernetes_manifest.a, type: kubernetes_manifest, change: {actions: [create], after: {}, after_unknown: {manifest: true}}}]
      unknown: [object/unknown]
      at: [""]

- kind: Ingress
  policy:
    rules: [{name: keys, mutate: overwrite, annotations: {forbidden: [a]}, labels: {forbidden: [b]}}]
  cases:
    - {name: forbidden keys are removed, metadata: {annotations: {a: x, c: x}, labels: {b: x}}, repaired: {/metadata/annotations: {c: x}, /metadata/labels: {}}}

- kind: Ingress
  policy:
    rules: [{name: keys, annotations: {required: {owner: {pattern: "team-.*"}}}, expressions: [{name: few-rules, expression: "size(object.spec.rules) < 2"}]}]
  cases:
    - {name: an annotation with another value, metadata: {annotations: {owner: my-team-a}}, spec: {rules: []}, deny: [annotation/value-not-allowed], at: [/metadata/annotations/owner]}
    - {name: a missing annotation, spec: {rules: []}, deny: [annotation/missing], at: [/metadata]}
    - {name: an expression that is false, metadata: {annotations: {owner: team-a}}, spec: {rules: [{}, {}]}, deny: [expression/few-rules], at: [/spec/rules]}
