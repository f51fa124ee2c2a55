- metadata: {annotations: {"n#": a}}
  spec: {nets: ["#ip/32"]}
