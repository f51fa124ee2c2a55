apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: networkpolicies.projectcalico.org
spec:
  group: projectcalico.org
  scope: Namespaced
  names: {kind: NetworkPolicy, plural: networkpolicies}
  versions:
    - name: v3
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
