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
    description: The policy file. Without it or FLEETGATE_POLICY, the starter policy applies.
    default: ""
  baseline:
    description: Earlier versions of the objects, such as git:origin/main.
    default: ""
  args:
    description: More flags for `fleetgate check`, such as --all-clusters. They are split on spaces.
    default: ""
  version:
    description: The release to run, such as 0.1.0. The default is the one that was built from this revision of the action.
    default: ""
  sha256:
    description: The SHA-256 of that release's SHA256SUMS file. With it, nothing runs that you have not pinned.
    default: ""
  releases:
    description: The URL of a mirror, which holds vVERSION/SHA256SUMS and the archives. The default is this action's repository.
    default: ""
runs:
  using: composite
  steps:
    - id: release
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action" download >>"$GITHUB_OUTPUT"'
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: source
      if: steps.release.outputs.found != 'true'
      shell: bash
      run: scripts/github-action key >>"$GITHUB_OUTPUT"
      working-directory: ${{ github.action_path }}
    - uses: actions/cache@v4
      if: steps.release.outputs.found != 'true'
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
