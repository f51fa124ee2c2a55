apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: no-logs, namespace: fleet}
spec:
  name: no-logs
  resourcesVPCConfig: {endpointPublicAccess: false}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: public, namespace: fleet}
spec:
  name: public
  logging:
    clusterLogging: [{enabled: true, types: [api, audit]}]
  resourcesVPCConfig: {endpointPublicAccess: true}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: nothing-said, namespace: fleet}
spec:
  name: nothing-said
  logging:
    clusterLogging: [{enabled: true, types: [api, audit]}]
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: two-halves, namespace: fleet}
spec:
  name: two-halves
  logging:
    clusterLogging: [{enabled: true, types: [api, audit]}]
  resourcesVPCConfig: {publicAccessCIDRs: [0.0.0.0/1, 128.0.0.0/1]}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: outside-admin, namespace: fleet}
spec:
  clusterName: shop-prod
  principalARN: arn:aws:iam::444444444444:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: v1
kind: Secret
metadata:
  name: no-tenant
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: spoke, environment: dev}
  annotations: {aws_region: eu-west-1, aws_account_id: "222222222222"}
stringData: {name: no-tenant, server: "https://no-tenant.example.com"}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: dev-admin-of-prod, namespace: fleet}
spec:
  clusterName: shop-prod
  principalARN: arn:aws:iam::222222222222:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: dev-group-in-prod, namespace: fleet}
spec:
  clusterName: shop-prod
  principalARN: arn:aws:iam::222222222222:role/operator
  kubernetesGroups: [operators]
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: dev-admin-of-new-prod, namespace: pay-prod}
spec:
  clusterRef: {from: {name: pay-prod}}
  principalARN: arn:aws:iam::222222222222:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSAdminPolicy
---
apiVersion: v1
kind: Secret
metadata:
  name: prod-in-dev-account
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: spoke, tenant: shop, environment: prod}
  annotations: {aws_region: eu-west-1, aws_account_id: "222222222222"}
stringData: {name: prod-in-dev-account, server: "https://prod-in-dev-account.example.com"}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: dev-user-in-prod, namespace: fleet}
spec:
  principalARN: arn:aws:iam::222222222222:role/operator
  clusterName: shop-prod
  username: admin
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: dev-admin-by-reference, namespace: fleet}
spec:
  principalARN: arn:aws:iam::222222222222:role/operator
  clusterRef: {from: {name: shop-prod}}
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: new-cluster-in-dev-account, namespace: search}
spec:
  principalARN: arn:aws:iam::222222222222:role/operator
  clusterName: search
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-prod
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: spoke, tenant: shop, environment: dev}
  annotations: {aws_region: us-east-1, aws_account_id: "222222222222"}
