- spec:
    endpointSelector: {matchLabels: {"k#": "v~"}}
    egress:
      - toCIDRSet: [{cidr: "8.0.0.0/5^8.0.0.0/6", except: ["#ip/32"]}]
        toPorts: [{ports: [{port: "1#"}]}]
- spec:
    endpointSelector: {}
    egress: [{toCIDR: ["#ip/31"], toPorts: [{ports: [{port: "22"}]}]}]
    egressDeny: [{toCIDR: ["#ip/32"]}]
- spec:
    endpointSelector: {}
    egress: [{toFQDNs: [{matchPattern: "*.h#~.example.org^a.h#~.example.org"}], toPorts: [{ports: [{port: "2#"}]}]}]
- specs:
    - endpointSelector: {matchLabels: {app: "a#"}}
      egress:
        - toServices: [{k8sService: {serviceName: "s#"}}]
        - toEndpoints: [{matchExpressions: [{key: io.kubernetes.pod.namespace, operator: NotIn, values: ["n#"]}]}]
