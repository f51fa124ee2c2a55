- metadata:
    annotations:
      external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"
      service.beta.kubernetes.io/aws-load-balancer-security-groups: "sg~"
  spec:
    type: LoadBalancer
    ports: [{port: "#port", nodePort: "#port"}]
    loadBalancerSourceRanges: ["#ip/31^#ip/32"]
    externalIPs: ["#ip"]
- metadata: {annotations: {external-dns.alpha.kubernetes.io/hostname: "<d#.example.org,>"}}
  spec: {type: NodePort, ports: [{port: "#port", nodePort: "#port"}]}
