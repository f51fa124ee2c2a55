apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: office
  namespace: infra
  annotations: {cert-manager.io/cluster-issuer: letsencrypt}
spec:
  gatewayClassName: envoy
  infrastructure:
    annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 198.51.100.0/24}
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: "*.example.com"
      tls: {certificateRefs: [{name: office-tls}]}
      allowedRoutes: {namespaces: {from: All}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: admin, namespace: shop}
spec:
  parentRefs: [{namespace: infra, name: office, sectionName: https}]
  hostnames: [admin.shop.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: blog, namespace: public-blog}
spec:
  parentRefs: [{namespace: infra, name: public, sectionName: https}]
  hostnames: [www.public-blog.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {ports: [{port: 80}]}
