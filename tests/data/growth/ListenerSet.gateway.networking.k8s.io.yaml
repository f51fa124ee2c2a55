- spec:
    parentRef: {namespace: infra, name: "g~"}
    listeners:
      - {protocol: HTTP, port: "#port", hostname: "p#.example.org"}
      - {protocol: HTTPS, port: "#port", hostname: "*.h#~.example.org^a.h#~.example.org", tls: {mode: Terminate}}
