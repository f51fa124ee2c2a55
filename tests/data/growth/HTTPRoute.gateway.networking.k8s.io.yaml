- metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"}}
  spec:
    parentRefs: [{namespace: infra, name: "g#~", sectionName: "s#"}]
    hostnames: ["*.h#~.example.org^a.h#~.example.org"]
    rules: [{matches: [{path: {type: PathPrefix^Exact, value: "/p#~"}}]}]
