- spec:
    host: "*.h~.example.org^a.h~.example.org"
    exportTo: ["n#~"]
    trafficPolicy:
      tls: {mode: SIMPLE, insecureSkipVerify: true}
      portLevelSettings: [{port: {number: "#port"}, tls: {mode: DISABLE}}]
    subsets: [{name: "s#~"}]
- spec:
    host: "h~"
    trafficPolicy:
      portLevelSettings: [{port: {number: "#port"}}]
    subsets:
      - name: "s#~"
        trafficPolicy:
          portLevelSettings: [{port: {number: "#port"}, tls: {mode: SIMPLE, insecureSkipVerify: true}}]
