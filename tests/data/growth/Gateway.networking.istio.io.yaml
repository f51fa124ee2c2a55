- spec:
    selector: {"k#": "v~"}
    servers: [{port: {number: "#port", protocol: HTTP}, hosts: ["*/*.h#~.example.org"]}]
