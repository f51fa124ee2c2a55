# For the policy under "What is not judged" in docs/coverage.md.
version: 1
policy: policy.yaml
cases:
  - name: a NodeClaim by hand
    object: {apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: a}, spec: {}}
    expect: {deny: [expression/by-karpenter]}
  - name: a NodeClaim by Karpenter
    object: {apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: a}, spec: {}}
    user: "system:serviceaccount:kube-system:karpenter"
  - name: a NodeClass that follows its subnet
    object: {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: a}, spec: {instanceProfile: admin}}
    expect: {deny: [expression/private-nodes, expression/node-role]}
  - name: a private NodeClass
    object: {apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: a}, spec: {role: nodes, associatePublicIPAddress: false}}
  - name: a plain pod
    object: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {containers: [{name: a, ports: [{containerPort: 80}]}], tolerations: [{key: other, operator: Exists}]}}
  - name: a pod that tolerates the taint
    object: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {containers: [{name: a}], tolerations: [{key: ci.example.com/agents}]}}
    expect: {deny: [expression/no-agent-nodes]}
  - name: a pod that tolerates everything
    object: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {containers: [{name: a}], tolerations: [{operator: Exists}]}}
    expect: {deny: [expression/no-agent-nodes]}
  - name: a pod on its node's address
    object: {apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop}, spec: {hostNetwork: true, containers: [{name: a}], initContainers: [{name: b, ports: [{hostPort: 80}]}]}}
    expect: {deny: [expression/no-host-network, expression/no-host-ports]}
  - name: an own record
    object: {apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: a, namespace: shop}, spec: {endpoints: [{dnsName: a.shop.example.com}]}}
  - name: a foreign record
    object: {apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: a, namespace: shop}, spec: {endpoints: [{dnsName: login.example.com}]}}
    expect: {deny: [expression/own-records]}
  - name: a fenced IngressRoute
    object: {apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: a, namespace: shop}, spec: {entryPoints: [websecure], tls: {}, routes: [{middlewares: [{name: office-only, namespace: traefik}]}]}}
  - name: an open IngressRoute
    object: {apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: a, namespace: shop}, spec: {tls: {certResolver: own}, routes: [{middlewares: [{name: office-only}]}]}}
    expect: {deny: [expression/entry-point, expression/no-resolver, expression/office-middleware]}
  - name: the older group of Traefik
    object: {apiVersion: traefik.containo.us/v1alpha1, kind: IngressRoute, metadata: {name: a, namespace: shop}, spec: {}}
    expect: {deny: [expression/not-used]}
  - name: a balancer with node ports
    object: {apiVersion: v1, kind: Service, metadata: {name: a, namespace: shop}, spec: {type: LoadBalancer}}
    expect: {deny: [expression/no-node-ports]}
  - name: a balancer without
    object: {apiVersion: v1, kind: Service, metadata: {name: a, namespace: shop}, spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}}
  - name: a Private Link
    object: {apiVersion: v1, kind: Service, metadata: {name: a, annotations: {service.beta.kubernetes.io/azure-pls-create: "true"}}, spec: {}}
    expect: {deny: [annotation/forbidden]}
  - name: a plain Gateway
    object: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: a, namespace: shop}, spec: {}}
  - name: a Gateway with parameters
    object: {apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: a, namespace: shop}, spec: {infrastructure: {parametersRef: {name: public}}}}
    expect: {deny: [expression/no-parameters]}
  - name: an Istio Gateway that terminates
    object: {apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: a, namespace: shop}, spec: {servers: [{tls: {mode: SIMPLE}}, {}]}}
  - name: an Istio Gateway into the mesh
    object: {apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {name: a, namespace: shop}, spec: {servers: [{tls: {mode: AUTO_PASSTHROUGH}}]}}
    expect: {deny: [expression/no-auto-passthrough]}
  - name: a route for its own sidecars
    object: {apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: a, namespace: shop}, spec: {exportTo: ["."]}}
  - name: a route for a gateway
    object: {apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: a, namespace: shop}, spec: {gateways: [infra/public]}}
  - name: a route for every sidecar
    object: {apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: a, namespace: shop}, spec: {hosts: [pay.example.com]}}
    expect: {deny: [expression/own-sidecars]}
