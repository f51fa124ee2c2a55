# All that a new spoke needs, in one change. The policy in force has never heard of it.
apiVersion: v1
kind: Namespace
metadata:
  name: pay-prod
  labels: {environment: prod}
  annotations: {services.k8s.aws/owner-account-id: "555555555555"}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: Cluster
metadata: {name: pay-prod, namespace: pay-prod}
spec:
  name: pay-prod
  logging:
    clusterLogging: [{enabled: true, types: [api, audit]}]
  resourcesVPCConfig: {endpointPublicAccess: false}
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: own-admin, namespace: pay-prod}
spec:
  clusterName: pay-prod
  principalARN: arn:aws:iam::555555555555:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: eks.services.k8s.aws/v1alpha1
kind: AccessEntry
metadata: {name: hub-admin, namespace: pay-prod}
spec:
  clusterName: pay-prod
  principalARN: arn:aws:iam::111111111111:role/operator
  accessPolicies:
    - policyARN: arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy
---
apiVersion: v1
kind: Secret
metadata:
  name: pay-prod
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: spoke, tenant: pay, environment: prod}
  annotations: {aws_region: eu-west-1, aws_account_id: "555555555555"}
stringData: {name: pay-prod, server: "https://pay-prod.example.com"}
