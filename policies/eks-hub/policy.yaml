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
    description: A cluster is run from its own AWS account, from the hub's and from the management account.
    match: {kinds: [AccessEntry.eks.services.k8s.aws], clusterSelector: *hub}
    expressions:
      # A cluster that is not yet in the inventory is in the account that ACK takes from its namespace.
      - name: known-admin
        messageExpression: >
          'The account ' + object.spec.principalARN.split(':')[4] + ' may only view this cluster.'
        expression: >
          size(object.spec.?kubernetesGroups.orValue([])) == 0
            && object.spec.?accessPolicies.orValue([]).all(p, p.policyARN.endsWith('/AmazonEKSViewPolicy'))
          || [object.spec.principalARN.split(':')[4]].all(account,
               account in [vars.managementAccount, cluster.vars.account]
               || (clusters.exists(c, c.name == object.spec.?clusterName.orValue(''))
                   ? clusters.exists(c, c.name == object.spec.clusterName && c.vars.account == account)
                   : namespaceObject.metadata.?annotations[?'services.k8s.aws/owner-account-id'].orValue('') == account))

  - name: cluster-secrets
    description: The inventory says whose each cluster is, and production has AWS accounts of its own.
    match:
      kinds: [Secret.core]
      clusterSelector: *hub
      objectSelector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}
    labels:
      required: {fleet_member: [control-plane, spoke], tenant: {}, environment: {}}
    annotations:
      required: {aws_region: {}, aws_account_id: {pattern: "[0-9]{12}"}}
    expressions:
      - name: own-account
        message: Production and other clusters may not share an AWS account.
        expression: >
          clusters.all(c, c.vars.account != object.metadata.?annotations.aws_account_id.orValue('')
            || (c.labels.environment == 'prod') == (object.metadata.labels.?environment.orValue('') == 'prod'))
