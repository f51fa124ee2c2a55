# yaml-language-server: $schema=../policy.schema.json
version: 1
covers: [istio]

networks:
  gitlab: [192.0.2.10]
  pods: [100.64.0.0/16]
vars:
  gitlabHost: gitlab.example.com
  gateway: egress-gateway

rules:
  - name: closed-by-default
    description: A pod that no policy selects reaches GitLab directly.
    exclude: {namespaces: [kube-system]}
    networkPolicy:
      egress: {requireIsolation: true}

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
    exclude: &eligible
      namespaceSelector: {matchLabels: {example.com/gitlab-access: "true"}}
    destinationRule: {forbiddenHosts: ["${gitlabHost}"]}

  - name: entries-in-eligible-namespaces
    description: An address, an alias or a selected workload could each be GitLab or its gateway.
    match: {kinds: [ServiceEntry.networking.istio.io]}
    exclude: *eligible
    hosts: {forbidden: ["${gitlabHost}"]}
    networkPolicy:
      egress: {allowedCIDRs: [], allowedDomains: [api.example.org]}

  - name: mesh-routes-in-eligible-namespaces
    match: {kinds: [VirtualService.networking.istio.io]}
    exclude: *eligible
    hosts: {forbidden: ["${gitlabHost}"]}
    ingress: {allowedGateways: ["${namespace}/*", ingress-gateway/*]}
    expressions:
      - name: own-destinations
        message: Route, mirror and delegate only to your own namespace's Services, by their short names.
        expression: >
          (object.spec.?http.orValue([]) + object.spec.?tls.orValue([]) + object.spec.?tcp.orValue([])).all(r,
          !has(r.delegate) && !r.?mirror.?host.orValue('').contains('.') &&
          (r.?route.orValue([]) + r.?mirrors.orValue([])).all(to, !to.destination.host.contains('.')))

  - name: gateway-for-eligible-namespaces
    match: {kinds: [NetworkPolicy]}
    exclude: *eligible
    networkPolicy:
      egress: {forbiddenCIDRs: [pods]} # Many plugins let an address block open pods too.
    expressions:
      - name: not-to-the-gateway
        message: Select another namespace by kubernetes.io/metadata.name in matchLabels, and not the egress gateway's.
        expression: >
          object.spec.?egress.orValue([]).all(rule, rule.?to.orValue([]).all(peer, !has(peer.namespaceSelector) ||
          peer.namespaceSelector.?matchLabels[?'kubernetes.io/metadata.name'].orValue(vars.gateway) != vars.gateway))

exceptions:
  - name: migration
    reason: It moves its repositories out, and will not get the label.
    rules: [routes-in-eligible-namespaces]
    match: {namespaces: [legacy]}
    expires: 2031-06-30
