apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: globalnetworksets.projectcalico.org
spec:
  group: projectcalico.org
  scope: Cluster
  names: {kind: GlobalNetworkSet, plural: globalnetworksets}
  versions:
    - name: v3
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
