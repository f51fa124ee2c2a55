apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: foreign-host, namespace: shop}
spec:
  parentRefs: [{namespace: infra, name: office, sectionName: https}]
  hostnames: [admin.pay.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: every-host, namespace: shop}
spec:
  parentRefs: [{namespace: infra, name: office, sectionName: https}]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: every-listener, namespace: shop}
spec:
  parentRefs: [{namespace: infra, name: office}]
  hostnames: [www.shop.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: gone-public, namespace: shop}
spec:
  parentRefs: [{namespace: infra, name: public, sectionName: https}]
  hostnames: [admin.shop.example.com]
  rules: [{backendRefs: [{name: web, port: 80}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: own-gateway
  namespace: shop
  annotations: {cert-manager.io/cluster-issuer: letsencrypt}
spec:
  gatewayClassName: envoy
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: www.shop.example.com
      tls: {certificateRefs: [{name: own-gateway-tls}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: open-gateway
  namespace: infra
  annotations: {cert-manager.io/cluster-issuer: letsencrypt}
spec:
  gatewayClassName: envoy
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: "*.example.com"
      tls: {certificateRefs: [{name: open-gateway-tls}]}
      allowedRoutes: {namespaces: {from: All}}
---
apiVersion: v1
kind: Service
metadata: {name: database, namespace: shop}
spec: {type: LoadBalancer, ports: [{port: 5432}]}
