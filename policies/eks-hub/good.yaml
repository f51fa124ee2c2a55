apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: private, namespace: fleet}
spec:
  name: private
  logging:
    clusterLogging: [{enabled: true, types: [api, audit]}]
  resourcesVPCConfig: {endpointPublicAccess: false}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: office, namespace: fleet}
spec:
  name: office
  logging:
    clusterLogging: [{enabled: true, types: [api, audit]}]
  resourcesVPCConfig: {publicAccessCIDRs: [198.51.100.0/24]}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: spoke-admin, namespace: fleet}
spec:
  clusterName: shop-dev
  principalARN: arn:aws:iam::222222222222:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: management-admin, namespace: fleet}
spec:
  clusterName: shop-prod
  principalARN: arn:aws:iam::999999999999:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: outside-viewer, namespace: fleet}
spec:
  clusterName: shop-prod
  principalARN: arn:aws:iam::444444444444:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy
