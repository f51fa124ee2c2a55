- metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"}}
  spec: {parentRefs: [{namespace: infra, name: g, sectionName: "s#"}]}
