- metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"}}
  spec:
    hosts: ["*.h#~.example.org^a.h#~.example.org"]
    gateways: ["infra/g#~"]
    http: [{match: [{uri: {prefix: "/p#"}, gateways: ["m#.infra"]}]}]
    tls: [{match: [{sniHosts: ["s#.example.org"]}]}]
