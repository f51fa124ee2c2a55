apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: rancher
  namespace: cattle-system
  annotations:
    cert-manager.io/cluster-issuer: verrazzano-cluster-issuer
    cert-manager.io/common-name: rancher.prod.example.com
    external-dns.alpha.kubernetes.io/target: verrazzano-ingress.prod.example.com
    external-dns.alpha.kubernetes.io/ttl: "60"
    kubernetes.io/tls-acme: "true"
    nginx.ingress.kubernetes.io/auth-realm: example.com auth
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/force-ssl-redirect: "true"
spec:
  rules: [{host: rancher.prod.example.com}]
  tls: [{hosts: [rancher.prod.example.com], secretName: tls-rancher-ingress}]
