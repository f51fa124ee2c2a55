- spec:
    selector: "<has(k#) && >all()"
    egress:
      - {action: Deny, destination: {nets: ["#ip/32"]}}
      - {action: Allow, protocol: TCP, destination: {nets: ["8.0.0.0/5^8.0.0.0/6"], ports: ["#port"]}}
- spec:
    egress:
      - action: Allow
        protocol: TCP
        destination: {nets: ["#ip/31"], notNets: ["#ip/32"], notPorts: ["#port"]}
