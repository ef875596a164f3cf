# A tag such as v0.1.0 builds every platform and makes a draft release. Run by hand, it only builds and packs.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          # The containers' old glibc lets the binaries run on older systems.
          - {target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64}
          - {target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          - {target: aarch64-apple-darwin, runner: macos-15}
          - {target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@1.100.1
      - run: cargo build --locked --release
      - name: Check that the binary runs, and that a tag names its version
        run: |
          version=$(target/release/trueup --version)
          [[ $GITHUB_REF_TYPE != tag || $version == "trueup ${GITHUB_REF_NAME#v}" ]]
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/release/trueup${{ matrix.suffix }}
          if-no-files-found: error

  package:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/download-artifact@v5
        with:
          path: binaries
      - run: pip install wheel==0.48.0 && scripts/package binaries dist
      - run: cd dist && sha256sum trueup* > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}

  # Off until the names are registered and the repository has the variable and the two secrets.
  publish:
    if: github.ref_type == 'tag' && vars.PUBLISH_PACKAGES == 'true'
    needs: draft
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - name: Publish to npm, the binaries before the launcher that depends on them
        run: |
          npm config set "$(npm config get registry | sed 's/^https://'):_authToken" "$NPM_TOKEN"
          for package in ./dist/trueup-[a-z]*.tgz ./dist/trueup-[0-9]*.tgz; do npm publish "$package"; done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - run: pipx run twine upload --non-interactive dist/*.whl
        env:
          TWINE_USERNAME: __token__
          TWINE_PASSWORD: ${{ secrets.PYPI_TOKEN }}
