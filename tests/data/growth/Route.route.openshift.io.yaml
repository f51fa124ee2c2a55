- metadata:
    annotations:
      external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"
      haproxy.router.openshift.io/ip_allowlist: "<#ip >8.8.8.8"
  spec: {host: "h~.example.org", path: "/p~", wildcardPolicy: Subdomain^None}
