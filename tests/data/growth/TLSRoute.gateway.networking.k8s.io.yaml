- spec:
    parentRefs: [{namespace: infra, name: g, port: "#port"}]
    hostnames: ["*.h#~.example.org^a.h#~.example.org"]
