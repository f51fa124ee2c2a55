apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationnetworkpolicies.networking.k8s.aws
spec:
  group: networking.k8s.aws
  scope: Namespaced
  names: {kind: ApplicationNetworkPolicy, plural: applicationnetworkpolicies}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
