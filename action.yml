name: fleetgate
description: Check Kubernetes manifests against a fleet policy, and annotate the pull request.
inputs:
  paths:
    description: >-
      Files and folders, one on each line. The default is the whole repository or, with `render` and a cluster's flag in
      `args`, each cluster's `manifests`.
    default: ""
  render:
    description: Whether to judge what kustomize, Helm, Flux and Argo CD deploy. It needs kustomize and helm on the PATH.
    default: "false"
  policy:
    description: The policy file. Without it, the starter policy applies.
    default: ""
  baseline:
    description: Earlier versions of the objects, such as git:origin/main.
    default: ""
  args:
    description: More flags for `fleetgate check`, such as --all-clusters. They are split on spaces.
    default: ""
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: scripts/github-action key >>"$GITHUB_OUTPUT"
      working-directory: ${{ github.action_path }}
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/fleetgate
        key: fleetgate-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    # Inputs go through the environment, so that none is read as shell code.
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" check'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_RENDER: ${{ inputs.render }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
