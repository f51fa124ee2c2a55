- spec:
    parentRefs: [{kind: ListenerSet, namespace: infra, name: "g#"}]
    hostnames: ["h#.example.org"]
    rules: [{matches: [{method: {service: "s#~", method: m}}]}]
