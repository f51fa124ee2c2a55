- name: a directory, with its patterns and the destination's namespace
  files: &repository
    p.yaml: {version: 1, rules: [{name: sites, hosts: {allowed: ["*.example.com"]}}]}
    sites/a.yaml: &web {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{host: web.example.org}]}}
    sites/deep/b.yaml: {<<: *web, metadata: {name: b, namespace: own}}
    sites/deep/draft.yaml: {<<: *web, metadata: {name: draft}}
    sites/skipped.yaml: "# +argocd:skip-file-rendering\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: skipped}}"
    sites/notes.yaml: "not: [yaml"
    app.yaml: &app
      apiVersion: argoproj.io/v1alpha1
      kind: Application
      metadata: {name: web, namespace: argocd}
      spec:
        destination: &shop {namespace: shop}
        source: {repoURL: &url "https://git.example.com/platform/fleet", path: sites, directory: {recurse: true, exclude: "{*/draft.yaml,x}"}}
  committed: {}
  run: &check check --policy p.yaml --render --format json app.yaml
  status: 1
  json: {findings: [{check: host/not-allowed, name: a, namespace: shop}, {name: b, namespace: own}], errors: [], notices: []}

- name: a directory is not entered unless it is asked for, and Jsonnet is named
  files: {<<: *repository, sites/c.jsonnet: "{}", app.yaml: {<<: *app, spec: {destination: *shop, source: {repoURL: *url, path: sites}}}}
  committed: {}
  run: *check
  status: 1
  json: {findings: [{name: a}], notices: [{file: sites/c.jsonnet}], summary: {notRendered: 1}}

- name: kustomize options
  files: &kustomize
    <<: *repository
    p.yaml: {version: 1, rules: [{name: sites, match: {objectSelector: {matchLabels: {app: web}}}, hosts: {allowed: ["*.example.com"]}}]}
    sites/kustomization.yaml: {namePrefix: own-, resources: [a.yaml]}
    app.yaml:
      <<: *app
      spec:
        destination: *shop
        source:
          repoURL: *url
          path: sites
          kustomize:
            namePrefix: prod-
            namespace: pay
            commonLabels: {app: $ARGOCD_APP_NAME}
            images: ["a=registry.example.com:5000/b:1"]
            patches: [{target: {kind: Ingress}, patch: "- {op: replace, path: /spec/rules/0/host, value: a.net}"}]
  committed: {}
  run: *check
  status: 1
  json: {findings: [{check: host/not-allowed, name: prod-a, namespace: pay, file: app.yaml}]}
  unchanged: true

- name: a file in the folder overrides the source
  files: {<<: *kustomize, sites/.argocd-source-web.yaml: {kustomize: {namePrefix: other-}}}
  committed: {}
  run: *check
  status: 1
  json: {findings: [{name: other-a, namespace: pay}]}

- name: Helm's values in Argo CD's order, with a file from another source
  files: &chart
    <<: *repository
    charts/web/Chart.yaml: {apiVersion: v2, name: web, version: 1.0.0}
    charts/web/values.yaml: {a: a.org, b: b.org, c: c.org, d: d.org}
    charts/web/templates/site.yaml: |
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: {{ .Release.Name }}}
      spec:
        rules:
          {{- range $key := list "a" "b" "c" "d" }}
          - host: {{ get $.Values $key }}
          {{- end }}
    values/1.yaml: {a: a.example.com, b: b.net, c: c.net, d: d.net}
    values/2.yaml: {d: d.edu}
    app.yaml:
      <<: *app
      spec:
        destination: *shop
        sources:
          - repoURL: https://charts.example.com
            chart: web
            targetRevision: 1.0.0
            helm:
              releaseName: own
              valueFiles: [$own/values/*.yaml, gone.yaml]
              ignoreMissingValueFiles: true
              values: "a: a.info"
              valuesObject: {b: b.example.com, c: c.info}
              parameters: [{name: c, value: $ARGOCD_APP_NAMESPACE.example.com}]
          - {repoURL: *url, ref: own}
  committed: {}
  run: check --policy p.yaml --render --source https://charts.example.com=charts --format json app.yaml
  status: 1
  json: {findings: [{check: host/not-allowed, pointer: /spec/rules/3/host, name: own, namespace: shop, file: values/2.yaml}]}

- name: a values file that is missing
  files: {<<: *chart, app.yaml: {<<: *app, spec: {source: {repoURL: *url, path: charts/web, helm: {valueFiles: [gone.yaml]}}}}}
  committed: {}
  run: *check
  status: 2
  says: [charts/web/gone.yaml, ignoreMissingValueFiles]

- name: a plugin is named, and the other sources are judged
  files: {<<: *repository, app.yaml: {<<: *app, spec: {sources: [{repoURL: *url, path: sites/deep, plugin: {}}, {repoURL: *url, path: sites}]}}}
  committed: {}
  run: *check
  status: 1
  json: {findings: [{name: a}], summary: {notRendered: 1}}
  says: ["`spec.sources[0].plugin`"]

- name: Git directories, in the first syntax, beside a generator that needs a cluster
  files: &set
    <<: *repository
    teams/Team_A/site.yaml: *web
    teams/old/site.yaml: *web
    teams/.hidden/site.yaml: *web
    app.yaml: &applications
      apiVersion: argoproj.io/v1alpha1
      kind: ApplicationSet
      metadata: {name: teams, namespace: argocd}
      spec:
        generators:
          - clusters: {}
          - git: &teams {repoURL: *url, directories: [{path: teams/*}, {path: teams/old, exclude: true}], values: {space: "{{path[0]}}"}}
        template:
          metadata: {name: "{{path.basenameNormalized}}"}
          spec: {destination: {namespace: "{{ values.space }}-{{path.basenameNormalized}}"}, source: {repoURL: *url, path: "{{path}}"}}
  committed: {}
  run: *check
  status: 1
  json: {findings: [{check: host/not-allowed, namespace: teams-team-a, file: teams/Team_A/site.yaml}], summary: {notRendered: 1}}
  says: ["`spec.generators[0].clusters`", "ApplicationSet argocd/teams > Application argocd/team-a > teams/Team_A"]

- name: a Go template, with Sprig and a patch
  files:
    <<: *set
    app.yaml:
      <<: *applications
      spec:
        goTemplate: true
        generators: [{git: {<<: *teams, values: {space: "{{ index .path.segments 0 }}"}}}]
        template:
          metadata: {name: "{{ .path.basename | normalize }}"}
          spec: {source: {repoURL: *url, path: "{{ .path.path }}"}}
        templatePatch: |
          {{- if hasPrefix "Team" .path.basename }}
          spec: {destination: {namespace: {{ .values.space }}-{{ normalize .path.basename }}}}
          {{- end }}
  committed: {}
  run: *check
  status: 1
  json: {findings: [{check: host/not-allowed, namespace: teams-team-a}], summary: {notRendered: 0}}

- name: a function that only Argo CD has
  files: {<<: *set, app.yaml: {<<: *applications, spec: {goTemplate: true, generators: [{list: {elements: [{a: b}]}}], template: {metadata: {name: "{{ slugify .a }}"}}}}}
  run: *check
  status: 0
  json: {errors: [], summary: {notRendered: 1}}
  says: [slugify]

- name: an Application for another cluster of the policy is judged for that one
  files:
    <<: *repository
    p.yaml:
      version: 1
      clusters: {dev: {manifests: [app.yaml]}, prod: {manifests: [app.yaml]}}
      rules: [{name: sites, hosts: {allowed: ["*.example.com"]}}]
    app.yaml: {<<: *app, spec: {destination: {name: prod, namespace: shop}, source: {repoURL: *url, path: sites}}}
  committed: {}
  run: check --policy p.yaml --render --all-clusters --format json
  status: 1
  json: {findings: [{check: host/not-allowed, cluster: prod}], notices: []}

- name: an Application for a server that the policy cannot tell
  files:
    <<: *repository
    p.yaml: {version: 1, clusters: {hub: {manifests: [app.yaml]}}, rules: [{name: sites, hosts: {allowed: ["*.example.org"]}}]}
    app.yaml: {<<: *app, spec: {destination: {server: "https://prod.example.com"}, source: {repoURL: *url, path: sites}}}
  committed: {}
  run: check --policy p.yaml --render --all-clusters
  status: 0
  says: ['Applications for "https://prod.example.com" were judged for the cluster "hub"']

- name: patterns exclude no more than Argo CD's do, and one that matches nothing is named
  files:
    <<: *set
    app.yaml:
      <<: *applications
      spec:
        generators:
          - git: {repoURL: *url, directories: [{path: teams/old}, {path: "teams/{old,x}", exclude: true}]}
          - git: {repoURL: *url, directories: [{path: taems/*}]}
        template: {metadata: {name: a}, spec: {source: {repoURL: *url, path: "{{path}}", directory: {exclude: "**/site.yaml"}}}}
  committed: {}
  run: *check
  status: 1
  json: {findings: [{file: teams/old/site.yaml}]}
  says: ["`spec.generators[1].git` matches nothing"]

- name: an operation that syncs other manifests is named
  files: {<<: *repository, app.yaml: {<<: *app, operation: {sync: {manifests: ["{}"]}}}}
  committed: {}
  run: *check
  status: 1
  json: {summary: {notRendered: 1}}
  says: ["`operation.sync.manifests`"]
