- metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"}}
  spec: {hosts: ["*.h#~.example.org^a.h#~.example.org"]}
