# Copy this to .github/workflows/. In your repository, `uses: ./` becomes `uses: OWNER/fleetgate@REVISION`.
name: fleetgate
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The baseline needs the target branch.
          fetch-depth: 0
      - uses: ./
        with:
          policy: fleetgate.yaml
          baseline: git:origin/${{ github.base_ref }}
          # Each cluster is judged on what its `manifests` deploy. For plain files, give `paths` in place of these two.
          render: true
          args: --all-clusters
