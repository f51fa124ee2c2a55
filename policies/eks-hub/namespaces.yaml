# Two new clusters that would both be made in the development account.
apiVersion: v1
kind: Namespace
metadata:
  name: search
  labels: {environment: prod}
  annotations: {services.k8s.aws/owner-account-id: "222222222222"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: search-dev
  labels: {environment: dev}
  annotations: {services.k8s.aws/owner-account-id: "222222222222"}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: own-dev-admin, namespace: search-dev}
spec:
  clusterName: search-dev
  principalARN: arn:aws:iam::222222222222:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
