name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, name: linux-x86_64 }
          - { os: ubuntu-24.04-arm, name: linux-aarch64 }
          - { os: macos-latest, name: macos-aarch64 }
          - { os: windows-latest, name: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      FILE: logbook-${{ matrix.name }}${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: v2.9.x
      - run: deno install --frozen
      - run: deno task test
      - run: deno task test:stress
      - run: deno task compile && mv dist/logbook${{ matrix.suffix }} "dist/$FILE"
      - run: deno task test tests/cli
        env:
          LOGBOOK_BINARY: ${{ github.workspace }}/dist/${{ env.FILE }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.FILE }}
          path: dist/${{ env.FILE }}
          if-no-files-found: error

  package:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: denoland/setup-deno@v2
        with:
          deno-version: v2.9.x
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: deno install --frozen
      - run: deno task test:stress
      - run: deno task test:sdk
      - run: deno task test:package
      - uses: actions/upload-artifact@v4
        with:
          name: logbook.tgz
          path: dist/logbook.tgz
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [build, package]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum logbook-* logbook.tgz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" logbook-* logbook.tgz SHA256SUMS --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
