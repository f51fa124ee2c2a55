- spec:
    dnsNames: ["h#~.example.org"]
    literalSubject: "<CN=c#.example.org,>O=o~"
    issuerRef: {name: "i~"}
