- metadata: {annotations: {"n#": a, cert-manager.io/issuer: "i~"}}
  spec:
    gatewayClassName: "c~"
    addresses: [{value: "#ip"}]
    infrastructure: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "<#ip/32,>8.8.8.8/32"}}
    listeners:
      - {protocol: HTTP, port: "#port", hostname: "p#.example.org"}
      - {protocol: HTTPS, port: "#port", hostname: "*.h#~.example.org^a.h#~.example.org", tls: {mode: Terminate}}
