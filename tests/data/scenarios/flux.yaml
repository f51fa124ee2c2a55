- name: Flux edits the kustomization, so its patches see the old names and its prefix replaces the file's
  files: &repository
    p.yaml: {version: 1, rules: [{name: sites, hosts: {allowed: ["*.example.com"]}}]}
    apps/kustomization.yaml: {namePrefix: own-, namespace: own, resources: [web.yaml]}
    apps/web.yaml: &web {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{host: "web.${zone}"}]}}
    prod/apps.yaml: &apps
      apiVersion: kustomize.toolkit.fluxcd.io/v1
      kind: Kustomization
      metadata: {name: apps, namespace: flux-system}
      spec:
        sourceRef: &own {kind: GitRepository, name: flux-system}
        path: ./apps
        targetNamespace: shop
        namePrefix: prod-
        nameSuffix: -a
        components: [../gone]
        ignoreMissingComponents: true
        patches: [{patch: "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, spec: {rules: [{host: a.org}]}}"}]
  run: &prod check --policy p.yaml --render --format json prod
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/0/host, namespace: shop, name: prod-web-a}], notices: []}
  unchanged: true

- name: commonMetadata and Flux's own labels are there for the rules
  files:
    <<: *repository
    p.yaml: {version: 1, rules: [{name: owner, match: {kinds: [Ingress]}, labels: {required: {team: {}, kustomize.toolkit.fluxcd.io/name: {}}}}]}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: apps, commonMetadata: {labels: {team: shop}}}}
  run: *prod
  status: 0
  json: {findings: [], summary: {judged: 1}}

- name: a folder with no kustomization gets its YAML files, without those that the source ignores
  files:
    <<: *repository
    .sourceignore: "draft*\n"
    all/a/site.yml: {<<: *web, metadata: {name: a}}
    all/b/kustomization.yaml: {resources: [site.yaml]}
    all/b/site.yaml: {<<: *web, metadata: {name: b}}
    all/b/unlisted.yaml: {<<: *web, metadata: {name: unlisted}}
    all/draft.yaml: {<<: *web, metadata: {name: draft}}
    all/site.json: {<<: *web, metadata: {name: json}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: /all, postBuild: {substitute: &org {zone: example.org}}}}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: a}, {check: host/not-allowed, name: b}]}

- name: variables are not inherited
  files:
    <<: *repository
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: inner, postBuild: {substitute: {zone: example.com}}}}
    inner/apps.yaml: {<<: *apps, metadata: {name: inner, namespace: flux-system}, spec: {sourceRef: *own, path: apps}}
  run: *prod
  status: 1
  json: {findings: [{outcome: unknown, pointer: /spec/rules/0/host, file: apps/web.yaml}]}

- name: a variable that nothing sets becomes empty, and an object can opt out
  files:
    <<: *repository
    apps/kustomization.yaml: {resources: [web.yaml, literal.yaml]}
    apps/web.yaml: {<<: *web, spec: {rules: [{host: "web${typo}.${zone}"}]}}
    apps/literal.yaml: {<<: *web, metadata: {name: literal, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: apps, postBuild: {substitute: {zone: example.com}}}}
  run: *prod
  status: 1
  json: {findings: [{outcome: unknown, name: literal}], summary: {notRendered: 0}}
  says: ["nothing sets ${typo}"]

- name: a ConfigMap that another Kustomization deploys, with a Secret that sets other keys
  files: &settings
    <<: *repository
    settings/all.yaml: |
      {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {zone: example.org}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: secrets}, stringData: {password: hunter2}}
    prod/settings.yaml: {<<: *apps, metadata: {name: settings, namespace: flux-system}, spec: {sourceRef: *own, path: settings, targetNamespace: flux-system}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: Secret, name: secrets}]}}}
  run: *prod
  status: 1
  json: {findings: [{outcome: deny, check: host/not-allowed, file: settings/all.yaml, line: 1}]}

- name: a Secret's variable stays a placeholder, and its value is not printed
  files: {<<: *settings, apps/web.yaml: {<<: *web, spec: {rules: [{host: "${password:=a}.example.org"}]}}}
  run: check --policy p.yaml --render prod
  status: 1
  says: ["unknown[host/not-allowed]"]
  lacks: [hunter2]

- name: a missing ConfigMap might override an earlier one
  files: &missing
    <<: *settings
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: apps, postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}, {kind: ConfigMap, name: gone, optional: true}]}}}
  run: *prod
  status: 1
  json: {findings: [{outcome: unknown, pointer: /spec/rules/0/host}]}

- name: --var settles what is open
  files: *missing
  run: check --policy p.yaml --render --var zone=example.com --format json prod
  status: 0
  json: {findings: [], summary: {judged: 1}}

- name: a variable that Flux cannot read fails the Kustomization
  files: {<<: *settings, apps/web.yaml: {<<: *web, spec: {rules: [{host: "${a.b}"}]}}}
  run: *prod
  status: 2
  json: {errors: [{file: apps/web.yaml, line: 1}]}
  says: ["$${"]

- name: the cluster's own source is the one that deploys the entry point, which is then judged once
  files: &bootstrapped
    <<: *repository
    prod/site.yaml: {<<: *web, metadata: {name: direct}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: &fleet {kind: GitRepository, name: fleet}, path: apps, postBuild: {substitute: *org}}}
    prod/flux-system/sync.yaml: {<<: *apps, metadata: {name: flux-system, namespace: flux-system}, spec: {sourceRef: *fleet, path: ./prod, postBuild: {substitute: {zone: example.com}}}}
    prod/flux-system/source.yaml: &source
      apiVersion: source.toolkit.fluxcd.io/v1
      kind: GitRepository
      metadata: {name: fleet, namespace: flux-system}
      spec: {url: "ssh://git@git.example.com/fork/fleet", ref: {branch: main}}
  run: *prod
  status: 1
  json: {findings: [{outcome: deny, name: own-web}], summary: {judged: 2, notRendered: 0}}

- name: from the top, what Flux deploys is judged only as it is deployed
  files: *bootstrapped
  run: check --policy p.yaml --render --format json .
  status: 1
  json: {findings: [{outcome: deny, name: own-web}], summary: {judged: 2, notRendered: 0}}

- name: two Kustomizations that deploy each other
  files:
    <<: *repository
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: inner}}
    inner/back.yaml: {<<: *apps, metadata: {name: back, namespace: flux-system}, spec: {sourceRef: *own, path: prod}}
    inner/site.yaml: {<<: *web, spec: {rules: [{host: a.org}]}}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, file: inner/site.yaml}], errors: []}

- name: a Kustomization that deploys a new copy of itself each time
  files:
    <<: *repository
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: inner, postBuild: {substitute: {count: a}}}}
    inner/next.yaml: {<<: *apps, spec: {sourceRef: *own, path: inner, postBuild: {substitute: {count: "${count}a"}}}}
  run: *prod
  status: 2
  json: {errors: [{file: inner/next.yaml}]}
  says: [look for a cycle]

- name: another repository is not this one, even with the same path
  files: &foreign
    <<: *repository
    prod/source.yaml: *source
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *fleet, path: apps, postBuild: {substitute: *org}}}
    other/apps/site.yaml: {<<: *web, metadata: {name: other}}
  run: *prod
  status: 0
  json: {findings: [], notices: [{file: prod/apps.yaml, line: 1}], summary: {notRendered: 1}}
  says: ["ssh://git@git.example.com/fork/fleet", --source]

- name: --source maps it, in another spelling
  files: *foreign
  run: check --policy p.yaml --render --source https://git.example.com/fork/fleet.git=other --format json prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: other}], summary: {notRendered: 0}}

- name: a remote of the checkout that is pinned to a tag
  files: {<<: *foreign, prod/source.yaml: {<<: *source, spec: {url: "https://git.example.com/platform/fleet", ref: {tag: v1}}}}
  committed: {}
  run: *prod
  status: 1
  json: {findings: [{name: own-web}], summary: {notRendered: 1}}
  says: [spec.ref.tag]

- name: a field that is not honoured is named
  files:
    <<: *foreign
    prod/source.yaml: {<<: *source, spec: {url: "https://git.example.com/platform/fleet", include: [{repository: {name: a}}]}}
    prod/new.yaml: {<<: *apps, metadata: {name: new}, spec: {sourceRef: *own, path: apps, overlays: [a]}}
    prod/set.yaml: {apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: a}}
  run: check --policy p.yaml --render --fail-on unrendered --format json prod
  status: 1
  json: {findings: [], summary: {notRendered: 3}}
  says: ["`spec.include`", "`spec.overlays`", ResourceSet a]

- name: an artifact's paths mean what its generator copies
  files:
    <<: *repository
    apps/draft.yaml: {<<: *web, metadata: {name: draft}}
    extra/site.yaml: {<<: *web, metadata: {name: extra}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: {kind: ExternalArtifact, name: bundle}, path: ./x, postBuild: {substitute: {a: b}}}}
    prod/generator.yaml:
      apiVersion: source.extensions.fluxcd.io/v1beta1
      kind: ArtifactGenerator
      metadata: {name: split, namespace: flux-system}
      spec:
        sources: [{alias: repo, kind: GitRepository, name: flux-system}]
        artifacts:
          - name: bundle
            copy:
              - {from: "@repo/apps/**", to: "@artifact/x/", exclude: [draft.yaml, "kustomization.*"]}
              - {from: "@repo/extra", to: "@artifact/x/"}
              - {from: "@repo/extra/site.yaml", to: "@artifact/elsewhere.yaml"}
  run: *prod
  status: 1
  json: {findings: [{name: web, file: apps/web.yaml}, {name: extra, file: extra/site.yaml}]}

- name: a HelmRelease's name, namespace, values and dependency
  files: &chart
    <<: *repository
    charts/web/Chart.yaml: {apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: site, version: 1.0.0, repository: "file://../site"}]}
    charts/site/Chart.yaml: {apiVersion: v2, name: site, version: 1.0.0}
    charts/site/values.yaml: {a: a.example.com, b: b.example.com, c: c.example.com}
    charts/site/templates/site.yaml: |
      {{- if .Capabilities.APIVersions.Has "networking.k8s.io/v1/Ingress" }}
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: {{ .Release.Name }}}
      spec:
        rules: [{host: "{{ .Values.a }}"}, {host: "{{ .Values.b }}"}, {host: "{{ .Values.c }}"}]
      {{- end }}
    charts/site/templates/test.yaml: {<<: *web, metadata: {name: test, annotations: {helm.sh/hook: test}}}
    prod/apps.yaml: {apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: flux-system}, data: {values.yaml: "site: {a: a.org, b: b.org}", c: c.org}}
    prod/release.yaml: &release
      apiVersion: helm.toolkit.fluxcd.io/v2
      kind: HelmRelease
      metadata: {name: web, namespace: flux-system}
      spec:
        chart: &local {spec: {chart: charts/web, sourceRef: *own}}
        targetNamespace: shop
        valuesFrom: [{kind: ConfigMap, name: values}, {kind: ConfigMap, name: values, valuesKey: c, targetPath: site.c}]
        values: {site: {b: b.example.com}}
  run: *prod
  status: 1
  json:
    findings:
      - {pointer: /spec/rules/0/host, namespace: shop, name: shop-web, file: prod/apps.yaml}
      - {pointer: /spec/rules/2/host, file: prod/apps.yaml}
    summary: {judged: 1, notRendered: 0}

- name: a Secret's values are not read, and a single one is a placeholder
  files:
    <<: *chart
    prod/apps.yaml: {apiVersion: v1, kind: Secret, metadata: {name: values, namespace: flux-system}, stringData: {values.yaml: "site: {a: hunter2}", c: hunter2}}
    prod/release.yaml: {<<: *release, spec: {chart: *local, valuesFrom: [{kind: Secret, name: values}]}}
    prod/single.yaml: {<<: *release, metadata: {name: single, namespace: flux-system}, spec: {chart: *local, valuesFrom: [{kind: Secret, name: values, valuesKey: c, targetPath: site.c}]}}
  run: *prod
  status: 1
  json: {findings: [{outcome: unknown, name: single, pointer: /spec/rules/2/host}], summary: {notRendered: 2}}
  says: ["`spec.valuesFrom[0]`", "${values_c}"]
  lacks: [hunter2]

- name: --source maps a chart repository
  files:
    <<: *chart
    prod/apps.yaml: {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux-system}, spec: {url: "https://charts.example.com/"}}
    prod/release.yaml: {<<: *release, spec: {chart: {spec: {chart: site, sourceRef: {kind: HelmRepository, name: charts}}}, releaseName: own, values: {a: a.org}}}
  run: check --policy p.yaml --render --source https://charts.example.com=charts --format json prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: own, namespace: flux-system, file: prod/release.yaml}]}

- name: a file that a build reads as data is still judged
  files:
    <<: *repository
    prod/site.yaml: {<<: *web, metadata: {name: direct}, spec: {rules: [{host: a.org}]}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: apps}}
    apps/kustomization.yaml: {configMapGenerator: [{name: a, files: [../prod/site.yaml]}]}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: direct}]}

- name: a pattern anywhere switches Flux's default ones off, and braces in it are letters
  files:
    <<: *repository
    docs/.sourceignore: "*.md\n"
    all/.sourceignore: "{a,b}.yaml\n"
    all/a.yaml: {<<: *web, metadata: {name: a}}
    all/.yaml: {<<: *web, metadata: {name: nameless}}
    all/cloudbuild.yaml: {<<: *web, metadata: {name: build}}
    prod/apps.yaml: {<<: *apps, spec: {sourceRef: *own, path: all, postBuild: {substitute: *org}}}
  run: *prod
  status: 1
  json: {findings: [{name: a}, {name: nameless}, {name: build}]}

- name: two versions of one dependency
  files:
    <<: *chart
    charts/web/Chart.yaml:
      apiVersion: v2
      name: web
      version: 1.0.0
      dependencies: [{name: site, version: 1.0.0, repository: "file://../site", alias: a}, {name: site, version: 2.0.0, repository: "file://../next", alias: b}]
    charts/next/Chart.yaml: {apiVersion: v2, name: site, version: 2.0.0}
    charts/next/templates/site.yaml: {<<: *web, metadata: {name: next}, spec: {rules: [{host: a.org}]}}
    prod/release.yaml: {<<: *release, spec: {chart: *local}}
  run: *prod
  status: 1
  json: {findings: [{check: host/not-allowed, name: next}], summary: {judged: 2}}

- name: Flux refuses a kustomization's charts
  files:
    <<: *chart
    apps/kustomization.yaml: {helmGlobals: {chartHome: ../charts}, helmCharts: [{name: site}]}
    prod/release.yaml: {<<: *apps, spec: {sourceRef: *own, path: apps}}
  run: *prod
  status: 2
  json: {errors: [{file: apps/kustomization.yaml}]}
  says: [use a HelmRelease]

- name: standard input is an entry point too
  files: *repository
  stdin: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: apps, namespace: flux-system}
    spec:
      sourceRef: {kind: GitRepository, name: flux-system}
      path: apps
      postBuild: {substitute: {zone: example.org}}
  run: check --policy p.yaml --render --format json -
  status: 1
  json: {findings: [{check: host/not-allowed, file: <stdin>, line: 7}]}
