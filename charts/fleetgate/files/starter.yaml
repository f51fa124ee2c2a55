# fleetgate's starter policy. It fits any cluster as it is, and applies when no --policy is given.
# Copy it with `fleetgate init`, then add what only you know: your networks, domains and issuers.
version: 1

networks:
  # The cloud's instance metadata service, which hands out the node's credentials.
  metadata: [169.254.169.254, "fd00:ec2::254"]

rules:
  - name: no-metadata-egress
    description: Pods do not reach the node's cloud credentials.
    mode: warn
    networkPolicy:
      egress:
        # Only the ports that it answers on, so a rule for DNS or HTTPS to anywhere passes.
        forbiddenCIDRs: [{cidrs: [metadata], ports: [80]}]

  - name: no-nginx-snippets
    description: A snippet is raw nginx configuration, and can read every Secret that the controller can.
    mode: warn
    match: {kinds: [Ingress]}
    annotations:
      forbidden: ["nginx.ingress.kubernetes.io/*-snippet"]

  - name: working-certificates
    description: cert-manager's annotations do not cancel each other out.
    mode: warn
    certManager: {}

  - name: verified-mesh-tls
    description: TLS checks who is on the other end.
    mode: warn
    destinationRule:
      forbidInsecureSkipVerify: true

  - name: sites-have-tls
    description: Sites are served over HTTPS.
    mode: warn
    ingress:
      requireTLS: true

  - name: nodes-are-renewed
    description: Nodes are replaced, and so patched, at least every 90 days.
    mode: warn
    nodePool:
      expireAfter: {max: 2160h}

# A rule that repairs as well as judges:
#
#  - name: public-sites
#    mutate: add
#    hosts: {allowed: ["*.${namespace}.example.com"]}
#    certManager: {allowedClusterIssuers: [letsencrypt], requireIssuer: true}
#
# An exception says why, and may end:
#
# exceptions:
#   - name: legacy-proxy
#     reason: It rewrites headers until the new gateway is live.
#     rules: [no-nginx-snippets]
#     match: {namespaces: [legacy]}
#     expires: 2031-06-30
