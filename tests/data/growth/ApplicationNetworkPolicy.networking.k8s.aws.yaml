- spec:
    podSelector: {}
    egress: [{to: [{domainNames: ["*.h#.example.org^a.h#.example.org"]}], ports: [{port: "#port"}]}]
