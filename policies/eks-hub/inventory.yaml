apiVersion: v1
kind: Secret
metadata:
  name: hub
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: control-plane, tenant: platform, environment: prod}
  annotations: {aws_region: eu-west-1, aws_account_id: "111111111111"}
stringData: {name: hub, server: "https://hub.example.com"}
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-dev
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: spoke, tenant: shop, environment: dev}
  annotations: {aws_region: eu-west-1, aws_account_id: "222222222222"}
stringData: {name: shop-dev, server: "https://shop-dev.example.com"}
---
apiVersion: v1
kind: Secret
metadata:
  name: shop-prod
  namespace: argocd
  labels: {argocd.argoproj.io/secret-type: cluster, fleet_member: spoke, tenant: shop, environment: prod}
  annotations: {aws_region: us-east-1, aws_account_id: "333333333333"}
stringData: {name: shop-prod, server: "https://shop-prod.example.com"}
