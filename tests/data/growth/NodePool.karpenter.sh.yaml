- spec:
    limits: {"r#": "1", cpu: "200^150"}
    template:
      metadata: {labels: {"l#": "a", team: "t~"}}
      spec:
        nodeClassRef: {name: "c~"}
        taints: [{key: "t#", effect: NoSchedule}]
        requirements:
          - {key: kubernetes.io/arch, operator: NotIn, values: ["n#~"]}
          - {key: cpu, operator: In, values: ["#", "x#~"]}
