# yaml-language-server: $schema=../policy.schema.json
version: 1

networks:
  gitlab: [192.0.2.10]
vars:
  gitlabHost: gitlab.example.com
  gateway: egress-gateway

rules:
  - name: gitlab-through-the-gateway
    exclude: {namespaces: ["${gateway}"]}
    networkPolicy:
      egress: {forbiddenCIDRs: [gitlab]}

  - name: gateway-reaches-only-gitlab
    match: {namespaces: ["${gateway}"]}
    networkPolicy:
      egress: {allowedCIDRs: [gitlab]}

  - name: retired-ports
    description: A rule with no ports opens these too.
    networkPolicy:
      egress:
        forbiddenCIDRs: [{cidrs: [gitlab], ports: [22, 8080]}]

  - name: routes-by-the-controller
    existing: deny # This is about who may edit, so a stored route excuses nobody.
    exclude: {users: ["system:serviceaccount:profiles:controller"]}
    destinationRule: {forbiddenHosts: ["${gitlabHost}"]}

  - name: routes-in-eligible-namespaces
    exclude:
      namespaceSelector: {matchLabels: {example.com/gitlab-access: "true"}}
    destinationRule: {forbiddenHosts: ["${gitlabHost}"]}

exceptions:
  - name: migration
    reason: It moves its repositories out, and will not get the label.
    rules: [routes-in-eligible-namespaces]
    match: {namespaces: [legacy]}
    expires: 2031-06-30
