- spec:
    tier: Admin
    subject: {namespaces: {}}
    egress:
      - {action: Deny, to: [{networks: ["#ip/32"]}]}
      - action: Accept
        to: [{networks: ["#ip/31"]}, {namespaces: {}}]
        protocols: [{tcp: {destinationPort: {number: "#port"}}}]
