# Istio.
- kind: VirtualService
  apiVersion: networking.istio.io/v1beta1
  policy:
    covers: [istio]
    rules: [{name: sites, hosts: {allowed: ["*.example.com"]}, ingress: {allowedGateways: [infra/internal, "${namespace}/own"], requireTLS: true}}]
  cases:
    - {name: every spelling of a gateway, spec: {hosts: &site [a.example.com], gateways: [own, ./own, infra/internal, internal.infra, internal.infra.svc.cluster.local, mesh]}}
    - {name: a dotted gateway elsewhere, spec: {hosts: *site, gateways: [own.infra.svc]}, deny: [ingress/gateway-not-allowed], mentions: [infra/own], at: [/spec/gateways/0]}
    - {name: the mesh alone, spec: {hosts: [a.example.org], gateways: [mesh]}}
    - {name: the gateway of a match, spec: {hosts: *site, http: [{match: [{gateways: [infra/public]}]}]}, deny: [ingress/gateway-not-allowed], at: [/spec/http/0/match/0/gateways/0]}
    - {name: a star, spec: {hosts: ["*"], gateways: [own]}, deny: [host/catch-all], at: [/spec/hosts/0]}
    - {name: a server name beyond its hosts, spec: {hosts: *site, gateways: [own], tls: [{match: [{sniHosts: [a.example.com, a.example.org]}]}]}, deny: [host/not-allowed], at: [/spec/tls/0/match/0/sniHosts/1]}
    - {name: a stored gateway gains a path, old: {spec: &api {hosts: *site, gateways: [infra/public], http: [{match: [{uri: {prefix: /api}}]}]}}, spec: {<<: *api, http: [{}]}, deny: [ingress/gateway-not-allowed], at: [/spec/gateways/0]}
    - {name: a path leaves the mesh, old: {spec: &inner {<<: *api, http: [{match: [{uri: {prefix: /api}}, {uri: {prefix: /admin}, gateways: [mesh]}]}]}}, spec: {<<: *api, http: [{match: [{uri: {prefix: /api}}, {uri: {prefix: /admin}}]}]}, deny: [ingress/gateway-not-allowed], at: [/spec/gateways/0]}
    - {name: a path inside the mesh is added, old: {spec: *api}, spec: *inner, warn: [ingress/gateway-not-allowed], at: [/spec/gateways/0]}
    - {name: a stored gateway gains a port, old: {spec: {<<: *api, tcp: [{match: [{port: 5432}]}]}}, spec: {<<: *api, tcp: [{match: [{port: 5432}, {port: 22}]}]}, deny: [ingress/gateway-not-allowed], at: [/spec/gateways/0]}
    - {name: a stored gateway is spelt anew, old: {spec: *api}, spec: {<<: *api, gateways: [public.infra]}, warn: [ingress/gateway-not-allowed], at: [/spec/gateways/0]}
    - {name: a server for a namespace, kind: Gateway, spec: {servers: [{hosts: [team-a/*, ./a.example.com], port: &https {number: 443, protocol: HTTPS}, tls: {mode: SIMPLE}}]}, deny: [host/catch-all], at: [/spec/servers/0/hosts/0]}
    - {name: plain gRPC in lower case, kind: Gateway, spec: {servers: [{hosts: *site, port: {number: 80, protocol: grpc}}]}, deny: [ingress/tls-missing], at: [/spec/servers/0/hosts/0]}

- kind: Gateway
  apiVersion: networking.istio.io/v1alpha3
  policy:
    covers: [istio, traefik]
    rules: [{name: office, ingress: {allowedClasses: [istio=internal, traefik-internal], allowedSourceCIDRs: [198.51.100.0/24]}}]
    exceptions: [{name: fenced, reason: A firewall holds the list., rules: [office], checks: [ingress/source-not-allowed], match: {namespaces: [fenced]}}, {name: www, reason: It is public., rules: [office], values: {hosts: [www.example.com]}}]
  cases:
    - {name: a server for the excepted host, spec: {selector: {istio: internal}, servers: [{hosts: [www.example.com], port: *https}]}}
    - {name: a TCP server sees no host, spec: {selector: {istio: internal}, servers: [{hosts: [www.example.com], port: {number: 5432, protocol: TCP}}]}, deny: [ingress/source-not-allowed], at: [/spec/servers]}
    - {name: an Istio Gateway admits everyone, spec: &internal {selector: {app: gateway, istio: internal}, servers: [{hosts: *site, port: *https}]}, deny: [ingress/source-not-allowed], at: [/spec/servers]}
    - {name: one allowed label is enough, metadata: &fenced {namespace: fenced}, spec: *internal}
    - {name: no allowed label, metadata: *fenced, spec: {<<: *internal, selector: {app: gateway}}, deny: [ingress/class-not-allowed], at: [/spec/selector]}
    - {name: an IngressRoute admits everyone, kind: IngressRoute, apiVersion: &traefik traefik.io/v1alpha1, spec: &classed {ingressClassName: traefik-internal, entryPoints: [internal], routes: &routes [{match: "Host(`a.example.com`) && ClientIP(`198.51.100.1`)"}]}, deny: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: a stored IngressRoute stays, kind: IngressRoute, apiVersion: *traefik, old: {spec: *classed}, metadata: {labels: {a: b}}, spec: *classed, warn: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: a stored IngressRoute gains an entry point, kind: IngressRoute, apiVersion: *traefik, old: {spec: *classed}, spec: {<<: *classed, entryPoints: [internal, public]}, deny: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: a stored rule loses a condition, kind: IngressRoute, apiVersion: *traefik, old: {spec: *classed}, spec: &bare {<<: *classed, routes: [{match: "Host(`a.example.com`)"}]}, deny: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: a stored rule gains a condition, kind: IngressRoute, apiVersion: *traefik, old: {spec: *bare}, spec: *classed, warn: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: one branch loses its path, kind: IngressRoute, apiVersion: *traefik, old: {spec: {<<: *classed, routes: [{match: "Host(`a.example.com`) && Path(`/a`) || Host(`b.example.com`)"}]}}, spec: &two {<<: *classed, routes: [{match: "Host(`a.example.com`) || Host(`b.example.com`)"}]}, deny: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: a plain rule loses a host, kind: IngressRoute, apiVersion: *traefik, old: {spec: *two}, spec: *bare, warn: [ingress/source-not-allowed], at: [/spec/routes]}
    - {name: the default class of Traefik, kind: IngressRoute, apiVersion: *traefik, metadata: *fenced, spec: {routes: *routes}, deny: [ingress/class-not-allowed], mentions: [traefik], at: [/spec]}
    - {name: the class in an annotation, kind: IngressRouteTCP, apiVersion: *traefik, metadata: {<<: *fenced, annotations: {kubernetes.io/ingress.class: traefik-internal}}, spec: {routes: [{match: "HostSNI(`*`)"}]}}
    - {name: a parent in another namespace, kind: IngressRoute, apiVersion: *traefik, metadata: *fenced, spec: {<<: *classed, parentRefs: [{namespace: infra, name: root}]}, deny: [ingress/gateway-not-allowed], at: [/spec/parentRefs/0]}

# Traefik.
- kind: IngressRoute
  apiVersion: *traefik
  policy:
    covers: [traefik]
    rules: [{name: sites, hosts: {allowed: ["*.example.com"]}, ingress: {requireTLS: true}}]
  cases:
    - {name: no TLS, spec: {routes: *routes}, deny: [ingress/tls-missing], at: [/spec/routes/0/match]}
    - {name: a child has the hosts and TLS of its parent, spec: {parentRefs: [{name: root}], routes: [{match: "PathPrefix(`/a`)"}]}}
    - {name: a negated host, spec: {tls: {}, routes: [{match: "!Host(`a.example.org`)"}]}, deny: [host/catch-all], at: [/spec/routes/0/match]}
    - {name: a host that is ruled out, spec: {tls: {}, routes: [{match: "Host(`*.example.com`) && !Host(`a.example.org`)"}]}}
    - {name: a host negated twice, spec: {tls: {}, routes: [{match: "!(!Host(`a.example.org`) || Method(`GET`))"}]}, deny: [host/not-allowed], at: [/spec/routes/0/match]}
    - {name: a regular expression, spec: {tls: {}, routes: [{match: "HostRegexp(`a.example.com`)"}]}, deny: [host/catch-all], at: [/spec/routes/0/match]}
    - {name: a stored regular expression stays, old: {spec: &pattern {tls: {}, routes: [{match: "HostRegexp(`^a$`)"}]}}, metadata: {labels: {a: b}}, spec: *pattern, warn: [host/catch-all], at: [/spec/routes/0/match]}
    - {name: a stored regular expression changes, old: {spec: *pattern}, spec: {tls: {}, routes: [{match: "HostRegexp(`.*`)"}]}, deny: [host/catch-all], at: [/spec/routes/0/match]}
    - {name: the older syntax, spec: {tls: {}, routes: [{syntax: v2, match: "hostheader(`a.example.com`, `a.example.org`)"}]}, deny: [host/not-allowed], at: [/spec/routes/0/match]}
    - {name: an escape in double quotes, spec: {tls: {}, routes: [{match: 'Host("a.example.\x6frg")'}]}, deny: [host/not-allowed], mentions: [a.example.org], at: [/spec/routes/0/match]}
    - {name: a deep wildcard, spec: {tls: {}, routes: [{match: "Host(`**.example.com`)"}]}, deny: [host/not-allowed], at: [/spec/routes/0/match]}
    - {name: an unknown matcher, spec: {tls: {}, routes: [{match: "Host(`a.example.com`) || Anything(`a`)"}]}, deny: [object/malformed], mentions: [Anything], at: [/spec/routes/0/match]}
    - {name: the names of a certificate, spec: {tls: {domains: [{main: a.example.com, sans: [a.example.org]}]}, routes: *routes}, deny: [host/not-allowed], at: [/spec/tls/domains/0/sans/0]}
    - {name: any server name, kind: IngressRouteTCP, spec: {routes: [{match: "HostSNI(`*`)"}]}, deny: [host/catch-all, ingress/tls-missing], at: [/spec/routes/0/match]}

# OpenShift.
- kind: Route
  apiVersion: route.openshift.io/v1
  policy:
    covers: [openshift]
    rules: [{name: sites, hosts: {allowed: ["*.example.com"], forbidWildcards: true}, ingress: {requireTLS: true}}]
  cases:
    - {name: a Route that redirects, spec: &edge {host: a.example.com, tls: {termination: edge, insecureEdgeTerminationPolicy: Redirect}}}
    - {name: a Route with no TLS, spec: {host: a.example.com}, deny: [ingress/tls-missing], at: [/spec]}
    - {name: a Route that allows plain HTTP, spec: {<<: *edge, tls: {termination: edge, insecureEdgeTerminationPolicy: Allow}}, deny: [ingress/tls-missing], at: [/spec/tls/insecureEdgeTerminationPolicy]}
    - {name: a wildcard Route, spec: {<<: *edge, wildcardPolicy: Subdomain}, deny: [host/wildcard], mentions: ["*.example.com"], at: [/spec/host]}
    - {name: an unknown wildcard policy, spec: {<<: *edge, wildcardPolicy: Domain}, deny: [object/malformed], at: [/spec/wildcardPolicy]}
    - {name: a generated host, spec: {subdomain: a, tls: {termination: edge}}, unknown: [host/not-allowed, host/wildcard], at: [/spec]}

- kind: Route
  apiVersion: route.openshift.io/v1
  policy:
    covers: [openshift]
    rules: [{name: office, ingress: {allowedSourceCIDRs: [198.51.100.0/24]}}]
  cases:
    - {name: a Route with no list, spec: *edge, deny: [ingress/source-not-allowed], at: [/metadata]}
    - {name: the older list, metadata: {annotations: {haproxy.router.openshift.io/ip_whitelist: 198.51.100.0/25}}, spec: *edge}
    - {name: a wider newer list, metadata: {annotations: {haproxy.router.openshift.io/ip_whitelist: 198.51.100.0/25, haproxy.router.openshift.io/ip_allowlist: 8.8.8.8}}, spec: *edge, deny: [ingress/source-not-allowed], at: [/metadata/annotations/haproxy.router.openshift.io~1ip_allowlist]}
    - {name: a wider older list, metadata: {annotations: {haproxy.router.openshift.io/ip_whitelist: 8.8.8.8, haproxy.router.openshift.io/ip_allowlist: 198.51.100.1}}, spec: *edge, deny: [ingress/source-not-allowed], at: [/metadata/annotations/haproxy.router.openshift.io~1ip_whitelist]}
    - {name: a bad entry is dropped, metadata: {annotations: {haproxy.router.openshift.io/ip_allowlist: office 198.51.100.1}}, spec: *edge}
    - {name: no valid entry, metadata: {annotations: {haproxy.router.openshift.io/ip_allowlist: office}}, spec: *edge, deny: [ingress/source-not-allowed], at: [/metadata/annotations/haproxy.router.openshift.io~1ip_allowlist]}
    - {name: a space around the list, metadata: {annotations: {haproxy.router.openshift.io/ip_allowlist: "198.51.100.1 "}}, spec: *edge, deny: [ingress/source-not-allowed], at: [/metadata/annotations/haproxy.router.openshift.io~1ip_allowlist]}
