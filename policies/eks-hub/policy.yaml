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
    variables:
      - name: account
        expression: object.spec.principalARN.split(':')[4]
      # A user name, a group and a node's type each bring the rights that RBAC gives them.
      - name: onlyViews
        expression: >
          object.spec.?accessPolicies.orValue([]).all(p, p.policyARN.endsWith('/AmazonEKSViewPolicy'))
          && object.spec.?kubernetesGroups.orValue([]) == []
          && object.spec.?username.orValue('') == ''
          && object.spec.?type.orValue('STANDARD') == 'STANDARD'
      # The entry's cluster, as a list that is empty while that is not yet in the inventory.
      - name: listed
        expression: >
          clusters.filter(c, c.name == object.spec.?clusterName.or(object.spec.?clusterRef.from.name).orValue(''))
      - name: isDevelopmentAccount
        expression: clusters.exists(c, c.vars.account == variables.account && c.labels.environment != 'prod')
      # A new cluster is in the account that ACK takes from its namespace, and is production unless that says otherwise.
      - name: ownsNewCluster
        expression: >
          namespaceObject.metadata.?annotations['services.k8s.aws/owner-account-id'].orValue('') == variables.account
          && (!variables.isDevelopmentAccount || namespaceObject.metadata.labels.?environment.orValue('') in ['dev', 'staging'])
    expressions:
      - name: known-admin
        messageExpression: >
          'The account ' + variables.account + ' may only view this cluster, with AmazonEKSViewPolicy.'
        expression: >
          variables.onlyViews
          || variables.account in [vars.managementAccount, cluster.vars.account]
          || (variables.listed == [] ? variables.ownsNewCluster : variables.listed[0].vars.account == variables.account)

  - name: cluster-secrets
    description: The inventory says whose each cluster is, and production has AWS accounts of its own.
    match:
      kinds: [Secret.core]
      clusterSelector: *hub
      objectSelector: {matchLabels: {argocd.argoproj.io/secret-type: cluster}}
    labels:
      required: {fleet_member: [control-plane, spoke], tenant: {}, environment: [dev, staging, prod]}
    annotations:
      required: {aws_region: {}, aws_account_id: {pattern: "[0-9]{12}"}}
    expressions:
      - name: same-environment
        message: Change a cluster's environment in the inventory first.
        expression: >
          clusters.all(c, c.name != object.metadata.name || c.labels.environment == object.metadata.labels.?environment.orValue(''))
      - name: own-account
        message: Production and other clusters may not share an AWS account.
        expression: >
          clusters.all(c, c.vars.account != object.metadata.?annotations.aws_account_id.orValue('')
            || (c.labels.environment == 'prod') == (object.metadata.labels.?environment.orValue('') == 'prod'))
