name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
env:
  RUSTUP_TOOLCHAIN: "1.95"
jobs:
  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target x86_64-apple-darwin,aarch64-apple-darwin
      - run: scripts/release macos
      - name: Run the archive
        run: |
          cd "$RUNNER_TEMP"
          tar -xzf "$GITHUB_WORKSPACE"/dist/fleetgate-*-darwin-arm64.tar.gz --strip-components 1
          ./fleetgate test policies
      - uses: actions/upload-artifact@v4
        with: {name: macos, path: dist/fleetgate-*}
  release:
    needs: macos
    runs-on: ubuntu-latest
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - run: >-
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile default
          --target x86_64-unknown-linux-musl,aarch64-unknown-linux-musl
      - run: make lint test ADVISORIES=--required
      - uses: actions/download-artifact@v4
        with: {name: macos, path: dist}
      - name: Build
        run: |
          echo "FLEETGATE_IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
          FLEETGATE_IMAGE="ghcr.io/${GITHUB_REPOSITORY,,}" scripts/release linux image chart
      - name: Try what was built
        run: |
          sudo apt-get update && sudo apt-get install --yes qemu-user
          scripts/check-release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          export PATH=$PWD/.tools/release/bin:$PATH
          mkdir "$RUNNER_TEMP/image"
          tar -xf dist/fleetgate-*-image.tar -C "$RUNNER_TEMP/image"
          crane auth login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          crane push "$RUNNER_TEMP/image" "$FLEETGATE_IMAGE:${GITHUB_REF_NAME#v}"
          helm push dist/fleetgate-*.tgz "oci://$FLEETGATE_IMAGE/charts"
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
