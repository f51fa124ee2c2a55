# Each finding must be at a line that ends in `# <-`, and each such line must have one.

- name: a value that no overlay touches is in the base
  files: &repository
    p.yaml:
      version: 1
      rules:
        - {name: sites, hosts: {allowed: ["*.example.com"]}}
        - {name: egress, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}
    base/kustomization.yaml: {resources: [web.yaml]}
    base/web.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: prod-web}
      spec: {rules: [{host: web.example.com}]}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web}
      spec:
        rules:
          - host: web.example.org # <-
    prod/kustomization.yaml: |
      namespace: shop
      namePrefix: prod-
      resources: [../base]
      patches:
        - target: {name: web}
          patch: '[{"op": "add", "path": "/spec/rules/0", "value": {"host": "first.example.com"}}]'
  run: &prod check --policy p.yaml --render --format json prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/1/host, name: prod-web, source: prod}]}

- name: a strategic merge patch in a file of several
  files:
    <<: &clean
      <<: *repository
      base/web.yaml: |
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: {name: web, labels: {tier: front}}
        spec: {rules: [{host: web.example.com}]}
        ---
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: {name: api, labels: {tier: back}}
        spec: {rules: [{host: api.example.com}]}
    prod/kustomization.yaml: {namespace: shop, resources: [../base], patchesStrategicMerge: [hosts.yaml]}
    prod/hosts.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: api}
      spec: {rules: [{host: other.example.com}]}
      ---
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web}
      spec:
        rules:
          - host: web.example.org # <-
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host, name: web}]}

- name: of patches with the same value, the last that reaches the object
  files:
    <<: *clean
    prod/kustomization.yaml: |
      namespace: shop
      resources: [../base]
      patches:
        - target: {labelSelector: tier=front}
          patch: |-
            - op: replace
              path: /spec/rules/0/host
              value: web.example.org
        - patch: |-
            apiVersion: networking.k8s.io/v1
            kind: Ingress
            metadata: {name: web}
            spec:
              rules:
                - host: web.example.org # <-
        - target: {labelSelector: tier=none}
          patch: |-
            - op: replace
              path: /spec/rules/0/host
              value: web.example.org
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host, name: web}]}

- name: a patch that has the base's value and misses the object
  files:
    <<: *repository
    prod/kustomization.yaml: |
      resources: [../base]
      patches:
        - target: {kind: Ingress, namespace: elsewhere}
          patch: |-
            - {op: replace, path: /spec/rules/0/host, value: web.example.org}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host}]}

- name: one base in two overlays of one build, and a patch in one of them
  files:
    <<: *repository
    a/kustomization.yaml: {namespace: a, resources: [../base]}
    b/kustomization.yaml: |
      namespace: b
      resources: [../base]
      patchesJson6902:
        - target: {group: networking.k8s.io, version: v1, kind: Ingress, name: web}
          patch: |-
            - {op: replace, path: /spec/rules/0/host, value: web.example.org} # <-
    prod/kustomization.yaml: {resources: [../a, ../b]}
  run: *prod
  status: 1
  json:
    findings:
      - {check: host/not-allowed, namespace: a, file: base/web.yaml}
      - {check: host/not-allowed, namespace: b, file: b/kustomization.yaml}

- name: a list has the value twice, and a component appended the second
  files:
    <<: *clean
    base/kustomization.yaml: {resources: [egress.yaml]}
    base/egress.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: out}
      spec:
        podSelector: {}
        policyTypes: [Egress]
        egress:
          - ports: [{port: 53}]
            to: [{ipBlock: {cidr: 192.0.2.0/24}}] # <-
    mail/kustomization.yaml: |
      apiVersion: kustomize.config.k8s.io/v1alpha1
      kind: Component
      patches:
        - target: {kind: NetworkPolicy}
          patch: |
            - op: add
              path: /spec/egress/-
              value:
                ports: [{port: 25}]
                to:
                  - ipBlock:
                      cidr: 192.0.2.0/24 # <-
    prod/kustomization.yaml: {namespace: shop, resources: [../base], components: [../mail]}
  run: *prod
  status: 1
  json:
    findings:
      - {check: networkpolicy/cidr-not-allowed, pointer: /spec/egress/0/to/0/ipBlock/cidr, file: base/egress.yaml}
      - {check: networkpolicy/cidr-not-allowed, pointer: /spec/egress/1/to/0/ipBlock/cidr, file: mail/kustomization.yaml}

- name: a replacement's source is a ConfigMap that an overlay patches
  files: &replacing
    <<: *clean
    base/kustomization.yaml: {resources: [web.yaml, settings.yaml]}
    base/settings.yaml: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {host: web.example.com, other: web.example.org}}
    prod/kustomization.yaml: |
      resources: [../base]
      patches:
        - patch: |
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: settings}
            data:
              host: web.example.org # <-
      replacements:
        - path: replacement.yaml
    prod/replacement.yaml:
      source: {kind: ConfigMap, name: settings, fieldPath: data.host}
      targets: [{select: {kind: Ingress, name: web}, fieldPaths: [spec.rules.0.host]}]
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host, name: web}]}

- name: a replacement's source is generated from a file of variables, and is not deployed
  files:
    <<: *replacing
    base/kustomization.yaml: {resources: [web.yaml]}
    prod/settings.env: "other=web.example.org\nhost=web.example.org\n"
    prod/kustomization.yaml:
      resources: [../base]
      configMapGenerator: [{name: settings, envs: [settings.env], options: {annotations: {config.kubernetes.io/local-config: "true"}}}]
      replacements: [{path: replacement.yaml}]
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, file: prod/settings.env, line: 2}]}

- name: a replacement writes the end of a host
  files:
    <<: *replacing
    prod/kustomization.yaml: |
      resources: [../base]
      configMapGenerator:
        - name: zone
          literals:
            - end=org # <-
      replacements:
        - source: {kind: ConfigMap, name: zone, fieldPath: data.end}
          targets: [{select: {name: web}, fieldPaths: [spec.rules.0.host], options: {delimiter: ., index: 2}}]
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host}]}

- name: a value that was copied is where it came from, and not in a patch that only looks right
  files:
    <<: *clean
    base/web.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web, annotations: {spare: web.example.org}} # <-
      spec: {rules: [{host: web.example.com}]}
    prod/kustomization.yaml:
      resources: [../base]
      patches:
        - {target: {labelSelector: a=b}, patch: "- {op: replace, path: /spec/rules/0/host, value: web.example.org}"}
        - {target: {kind: Ingress}, patch: "- {op: copy, from: /metadata/annotations/spare, path: /spec/rules/0/host}"}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host}]}

- name: a patch replaces all annotations, and a transformer adds one
  files:
    <<: *clean
    p.yaml: {version: 1, rules: [{name: notes, match: {kinds: [Ingress]}, annotations: {forbidden: [a, b]}}]}
    prod/kustomization.yaml: |
      resources: [../base]
      commonAnnotations:
        b: "2" # <-
      patches:
        - target: {name: web}
          patch: |
            - op: add
              path: /metadata/annotations
              value:
                a: "1" # <-
  run: *prod
  status: 1
  json:
    findings:
      - {name: web, pointer: /metadata/annotations/a, line: 10}
      - {name: web, pointer: /metadata/annotations/b, line: 3}
      - {name: api, pointer: /metadata/annotations/b, line: 3}

- name: a Flux patch, which an outer overlay has patched in
  files: &flux
    <<: *clean
    flux/kustomization.yaml: {resources: [apps.yaml]}
    flux/apps.yaml: &apps
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec: {sourceRef: {kind: GitRepository, name: flux-system}, path: ./base, targetNamespace: shop}
    prod/kustomization.yaml: {resources: [../flux], patches: [{path: apps.yaml}]}
    prod/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        patches:
          - target: {name: api}
            patch: |
              - op: replace
                path: /spec/rules/0/host
                value: api.example.org # <-
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: api, namespace: shop, source: prod > Kustomization flux-system/apps > base}]}

- name: variables from a ConfigMap, from a default, and two in one value
  files:
    <<: *flux
    base/web.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web}
      spec:
        rules:
          - host: a.${zone}
          - host: b.${other:=example.net} # <-
          - host: ${app}.${zone} # <-
          - host: ${app}.example.edu # <-
    prod/kustomization.yaml: {resources: [../flux, settings.yaml], patches: [{path: apps.yaml}]}
    prod/settings.yaml: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings, namespace: flux-system}
      data:
        app: web
        zone: example.org # <-
    prod/apps.yaml: {<<: *apps, spec: {postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}}}
  run: *prod
  status: 1
  json: {findings: [{pointer: /spec/rules/0/host, file: prod/settings.yaml}, {line: 7}, {line: 8}, {line: 9}]}

- name: of a chart's values, the one that the template uses
  files: &chart
    <<: *clean
    prod/kustomization.yaml: {resources: [release.yaml]}
    chart/Chart.yaml: {apiVersion: v2, name: web, version: 1.0.0}
    chart/values.yaml: |
      docs: web.example.org
      host: web.example.com
      zone: example.net # <-
      unused: fixed.example.edu
    chart/templates/web.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: {{ .Release.Name }}
      spec:
        rules:
          - host: {{ .Values.host }}
          - host: api.{{ .Values.zone }}
    chart/templates/fixed.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata:
        name: fixed
      spec:
        rules:
          - host: fixed.example.edu # <-
          - host: {{ print "other.example.com" }}
    prod/release.yaml: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: web, namespace: shop}
      spec:
        chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
        values:
          other: {host: web.example.org}
          host: web.example.org # <-
          last: {host: web.example.org}
  run: *prod
  status: 1
  json: {findings: [{name: web, file: prod/release.yaml}, {name: web, file: chart/values.yaml}, {name: fixed, namespace: shop}]}

- name: values from a generated ConfigMap, a list that is passed whole, and a post-renderer
  files:
    <<: *chart
    chart/values.yaml: {host: web.example.com, zone: example.com}
    chart/templates/fixed.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: out}
      spec:
        podSelector: {}
        policyTypes: [Egress]
        egress: {{- toYaml .Values.egress | nindent 4 }}
    prod/kustomization.yaml:
      namespace: shop
      resources: [release.yaml]
      configMapGenerator: [{name: values, files: [values.yaml=prod.yaml]}]
      generatorOptions: {disableNameSuffixHash: true}
    prod/prod.yaml: |
      egress:
        - to: [{ipBlock: {cidr: 10.0.0.0/8}}]
        - ports: [{port: 25}] # <-
      host: web.example.org # <-
    prod/release.yaml: |
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: web}
      spec:
        chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
        valuesFrom: [{kind: ConfigMap, name: values}]
        postRenderers:
          - kustomize:
              patches:
                - target: {kind: Ingress}
                  patch: |
                    - op: replace
                      path: /spec/rules/1/host
                      value: api.example.net # <-
  run: *prod
  status: 1
  json:
    findings:
      - {check: networkpolicy/cidr-not-allowed, pointer: /spec/egress/1, line: 3}
      - {check: host/not-allowed, pointer: /spec/rules/0/host, line: 4}
      - {check: host/not-allowed, pointer: /spec/rules/1/host, file: prod/release.yaml}

- name: an app of apps passes a value down, and a parameter sets another
  files: &argo
    <<: *chart
    prod/release.yaml: ""
    chart/values.yaml: {host: web.example.com, zone: example.com}
    chart/templates/fixed.yaml: ""
    apps/Chart.yaml: {apiVersion: v2, name: apps, version: 1.0.0}
    apps/values.yaml: |
      site:
        host: web.example.org # <-
    apps/templates/web.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata:
        name: web
      spec:
        destination: {namespace: shop}
        source:
          repoURL: https://git.example.com/platform/fleet
          path: chart
          helm:
            values: |
              {{- toYaml .Values.site | nindent 8 }}
            parameters:
              - name: zone
                value: example.net # <-
  committed: {}
  run: check --policy p.yaml --render --format json apps
  status: 1
  json: {findings: [{pointer: /spec/rules/0/host, file: apps/values.yaml}, {pointer: /spec/rules/1/host, source: apps > Application web > chart}]}

- name: an ApplicationSet's element and a generator's file
  files:
    <<: *argo
    apps/values.yaml: ""
    apps/templates/web.yaml: ""
    sites/pay/site.yaml: |
      name: pay
      host: pay.example.org # <-
    set.yaml: |
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      metadata: {name: sites, namespace: argocd}
      spec:
        goTemplate: true
        generators:
          - list:
              elements:
                - {name: fine, host: fine.example.com}
                - name: shop
                  host: shop.example.org # <-
          - git: {repoURL: "https://git.example.com/platform/fleet", files: [{path: sites/*/site.yaml}]}
        template:
          metadata: {name: "{{ .name }}"}
          spec:
            destination: {namespace: "{{ .name }}"}
            source:
              repoURL: https://git.example.com/platform/fleet
              path: chart
              helm:
                values: |
                  label: {{ .name }}
                  host: {{ .host | quote }}
  committed: {}
  run: check --policy p.yaml --render --format json set.yaml
  status: 1
  json: {findings: [{check: host/not-allowed, namespace: shop}, {check: host/not-allowed, namespace: pay}]}

- name: a kustomization's chart
  files:
    <<: *argo
    apps/values.yaml: ""
    apps/templates/web.yaml: ""
    prod/kustomization.yaml: |
      namespace: shop
      helmGlobals: {chartHome: ..}
      helmCharts:
        - name: chart
          releaseName: web
          valuesInline:
            host: web.example.org # <-
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: web}]}

- name: a variable in the middle is to blame only if what follows it is allowed
  files:
    <<: *flux
    p.yaml: {version: 1, rules: [{name: sites, hosts: {allowed: ["*.prod.example.com"]}}]}
    base/web.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: web}
      spec:
        rules:
          - host: web.${stage}.example.com
          - host: web.${stage}.example.org # <-
    prod/apps.yaml: |
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        postBuild:
          substitute:
            stage: staging # <-
  run: *prod
  status: 1
  json: {findings: [{pointer: /spec/rules/0/host, file: prod/apps.yaml}, {pointer: /spec/rules/1/host, file: base/web.yaml}]}

- name: a finding about a requirement is at the value that a patch adds to it
  files:
    p.yaml: {version: 1, rules: [{name: spot, nodePool: {requirements: {karpenter.sh/capacity-type: [spot]}}}]}
    base/kustomization.yaml: {resources: [pool.yaml]}
    base/pool.yaml:
      apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata: {name: agents}
      spec: {template: {spec: {requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}}}
    prod/kustomization.yaml: {resources: [../base], patches: [{path: more.yaml, target: {kind: NodePool}}]}
    prod/more.yaml: |
      - op: add
        path: /spec/template/spec/requirements/0/values/-
        value: on-demand # <-
  run: *prod
  status: 1
  json: {findings: [{check: nodepool/requirement-not-allowed, pointer: /spec/template/spec/requirements/0}]}

- name: a list that a patch only merges into is the base's
  files:
    p.yaml: {version: 1, rules: [{name: ports, match: {kinds: [Service.core]}, expressions: [{name: no-ssh, expression: "object.spec.ports[1].targetPort != 22", message: no SSH}]}]}
    base/kustomization.yaml: {resources: [service.yaml]}
    base/service.yaml: |
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec:
        ports: # <-
          - {port: 22, targetPort: 22}
          - {port: 80, targetPort: 8080}
    prod/kustomization.yaml: {resources: [../base], patches: [{path: port.yaml}]}
    prod/port.yaml: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 443, targetPort: 8443}]}}
  run: *prod
  status: 1
  json: {findings: [{check: expression/no-ssh, pointer: /spec/ports}]}

- name: a build that fails is reported where the mistake is
  files:
    <<: *clean
    base/web.yaml: "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: a: b\n"
    prod/kustomization.yaml: {resources: [../base]}
    chart/Chart.yaml: {apiVersion: v2, name: web, version: 1.0.0}
    chart/templates/web.yaml: "kind: ConfigMap\ndata: {{ .Values.a.b }}\n"
  run: check --policy p.yaml --render --format json prod chart
  status: 2
  json: {errors: [{file: base/web.yaml, line: 4}, {file: chart/templates/web.yaml, line: 2}]}

- name: a replacement's source is in a list that a patch has merged into and reordered
  files:
    <<: *clean
    base/kustomization.yaml: {resources: [web.yaml, pod.yaml]}
    base/pod.yaml: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        containers:
          - name: web
            env:
              - {name: HOST, value: web.example.org} # <-
    prod/kustomization.yaml:
      resources: [../base]
      patches: [{path: pod.yaml}]
      replacements:
        - source: {kind: Pod, fieldPath: "spec.containers.[name=web].env.[name=HOST].value"}
          targets: [{select: {kind: Ingress, name: web}, fieldPaths: [spec.rules.0.host]}]
    prod/pod.yaml: {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: web, env: [{name: MODE, value: prod}]}]}}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host}]}
