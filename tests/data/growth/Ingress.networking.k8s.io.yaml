- metadata:
    annotations:
      "n#": a
      nginx.ingress.kubernetes.io/server-alias: "<a#.example.org,>*.b~.example.org"
      nginx.ingress.kubernetes.io/from-to-www-redirect: "true"
      nginx.ingress.kubernetes.io/allowlist-source-range: "<#ip/32,>8.0.0.0/8^8.0.0.0/9"
  spec:
    ingressClassName: nginx
    rules:
      - host: "*.z#.example.org^h.z#.example.org"
        http: {paths: [{path: "/p#~", pathType: Prefix}]}
    tls: [{hosts: ["t#.z0.example.org"], secretName: "s~"}]
- metadata:
    annotations:
      cert-manager.io/issuer: "i~"
      cert-manager.io/alt-names: "<c#.example.org,>"
      external-dns.alpha.kubernetes.io/target: "<#ip,>"
      kubernetes.io/ingress.class: "c~"
  spec:
    rules: [{host: "*.h#~.example.org"}]
    tls: [{hosts: ["t#.example.org"], secretName: s}]
- metadata:
    annotations:
      alb.ingress.kubernetes.io/listen-ports: '[<{"HTTP":#port},>{"HTTPS":443}]'
      alb.ingress.kubernetes.io/inbound-cidrs: "<#ip/32,>8.0.0.0/8^8.0.0.0/9"
      "alb.ingress.kubernetes.io/conditions.s#": >-
        [{"field":"host-header","hostHeaderConfig":{"values":[<"c#.example.org",>"*a~.example.org"]}},
        {"pathPatternConfig":{"values":[<"/c#",>"/"]}}]
  spec:
    ingressClassName: alb
    rules:
      - host: "h#.example.org"
        http: {paths: [{path: "/p#", pathType: Prefix^Exact, backend: {service: {name: "s#"}}}]}
