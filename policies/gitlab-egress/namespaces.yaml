apiVersion: v1
kind: NamespaceList
items:
  - metadata: {name: research, labels: {example.com/gitlab-access: "true"}}
  - metadata: {name: egress-gateway, labels: {example.com/gitlab-access: "true"}}
  - metadata: {name: sandbox}
  - metadata: {name: legacy}
