# yaml-language-server: $schema=../policy.schema.json
version: 1

sources:
  - argocd: inventory.yaml
    vars: {region: aws_region, account: aws_account_id}
vars:
  managementAccount: "999999999999"

rules:
  - name: eks-clusters
    match:
      kinds: [Cluster.eks.services.k8s.aws]
      clusterSelector: &hub {matchLabels: {fleet_member: control-plane}}
    expressions:
      - name: audit-logs
        message: Enable the audit log in spec.logging.clusterLogging.
        expression: >
          object.?spec.?logging.?clusterLogging.orValue([])
            .exists(log, log.?enabled.orValue(false) && 'audit' in log.?types.orValue([]))
      - name: not-public
        message: Set endpointPublicAccess to false, or list publicAccessCIDRs of /8 or narrower.
        expression: >
          [object.?spec.?resourcesVPCConfig.orValue({})].all(vpc,
            !vpc.?endpointPublicAccess.orValue(true)
            || (size(vpc.?publicAccessCIDRs.orValue([])) > 0
                && vpc.publicAccessCIDRs.all(block, cidr(block).prefixLength() >= 8)))

  - name: cluster-admins
    match: {kinds: [AccessEntry.eks.services.k8s.aws], clusterSelector: *hub}
    expressions:
      - name: known-admin
        message: Only the fleet's accounts and the management account may be cluster admins.
        expression: >
          !object.spec.?accessPolicies.orValue([]).exists(p, p.policyARN.endsWith('/AmazonEKSClusterAdminPolicy'))
          || object.spec.principalARN.split(':')[4] in clusters.map(c, c.vars.account) + [vars.managementAccount]

  - name: cluster-secrets
    match:
      kinds: [Secret.core]
      clusterSelector: *hub
      objectSelector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}
    labels:
      required: {fleet_member: [control-plane, spoke], tenant: {}, environment: {}}
