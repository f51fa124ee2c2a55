- spec:
    entryPoints: ["e#"]
    routes: [{match: "(<Host(`h#.example.org`) || >Host(`a~.example.org`)) && (<Path(`/p#`) || >Path(`/`))"}]
- spec:
    parentRefs: [{namespace: infra, name: "p#"}]
    routes: [{match: "Host(`h#.example.org`) && PathPrefix(`/p#~`)"}]
    tls: {domains: [{main: "m#.example.org", sans: ["s#.example.org"]}]}
