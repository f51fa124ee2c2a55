- metadata: {annotations: {"n#": a, cert-manager.io/issuer: "i~"}}
  spec: {listeners: [{hostname: "*.h#~.example.org^a.h#~.example.org", tls: {mode: Terminate}}]}
