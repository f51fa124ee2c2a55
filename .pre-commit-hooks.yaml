- id: fleetgate-check
  name: fleetgate check
  description: Judge changed manifests against the fleet policy.
  entry: fleetgate check --as-walked
  language: rust
  files: \.(ya?ml|json)$
  # It uses every core itself, and two files may claim one host.
  require_serial: true
- id: fleetgate-fix
  name: fleetgate fix
  description: Write the fleet policy's repairs into changed manifests.
  entry: fleetgate fix --as-walked
  language: rust
  files: \.(ya?ml|json)$
  require_serial: true
- id: fleetgate-render
  name: fleetgate check --render
  description: Judge what the repository deploys. Give it --all-clusters, or the entry points, in `args`.
  entry: fleetgate check --render
  language: rust
  # Any file may be part of a chart, and a deleted one may break a build.
  always_run: true
  pass_filenames: false
