- spec:
    podSelector: {matchLabels: {"k#": "v~"}}
    egress:
      - to:
          - ipBlock: {cidr: "8.0.0.0/5^8.0.0.0/6", except: ["#ip/32"]}
        ports: [{port: "#port"}]
- spec:
    egress:
      - to: [{ipBlock: {cidr: "#ip/32"}}, {ipBlock: {cidr: "0#ip/32"}}]
        ports: [{port: "p#~"}, {port: 22}]
- spec:
    ingress:
      - from:
          - namespaceSelector: {}
            podSelector:
              matchLabels: {"a": "v#", "+b": "c"}
              matchExpressions: [{key: "k#~", operator: In, values: ["w#~"]}]
        ports: [{port: "#port", protocol: UDP}]
- metadata:
    labels: {"tmp#~": "a"}
    annotations: {"n#": "~", owner: "~1"}
  spec:
    egress: [{to: [{ipBlock: {cidr: "10.0.0.0/8", except: [10.8.0.0/16]}}], ports: [{port: "#port"}]}]
