- spec:
    egress:
      - action: Pass
        protocol: TCP
        source: {selector: "a in {<'v#',>}"}
        destination: {selector: "<k# == 'v' || >has(a)", namespaceSelector: "<!!>all()", ports: ["#port"]}
