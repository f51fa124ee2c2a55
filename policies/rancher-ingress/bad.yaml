# As Rancher's chart leaves it.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rancher
  namespace: cattle-system
  annotations:
    cert-manager.io/issuer: rancher
    cert-manager.io/issuer-kind: Issuer
    nginx.ingress.kubernetes.io/backend-protocol: HTTP
spec:
  rules: [{host: rancher.prod.example.com}]
  tls: [{hosts: [rancher.prod.example.com], secretName: tls-rancher-ingress}]
