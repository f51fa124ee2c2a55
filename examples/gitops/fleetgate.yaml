version: 1
clusters:
  staging: {manifests: [clusters/staging.yaml], vars: {zone: staging.example.com}}
  prod: {manifests: [clusters/prod.yaml], vars: {zone: example.com}}
rules:
  - name: own-zone
    hosts: {allowed: ["*.${namespace}.${zone}"]}
