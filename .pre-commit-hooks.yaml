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
