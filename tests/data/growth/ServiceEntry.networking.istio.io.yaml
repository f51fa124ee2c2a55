- metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"}}
  spec: {hosts: ["*.h#~.example.org^a.h#~.example.org"]}
- spec:
    hosts: [a.example.org]
    resolution: DNS
    exportTo: ["n#"]
    endpoints: [{address: "#ip"}, {address: "h#.example.org"}]
    ports: [{number: "#port", name: "p#", protocol: TLS}]
