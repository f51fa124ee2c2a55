apiVersion: v2
name: fleetgate
description: Admission webhook for NetworkPolicies, Ingresses, NodePools and DestinationRules
type: application
version: 0.1.0
appVersion: 0.1.0
# matchConditions, which the break-glass group needs, are on by default from 1.28.
kubeVersion: ">=1.28.0-0"
