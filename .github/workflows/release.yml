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
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/prepare
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: .ci/check-tag "$GITHUB_REF_NAME"
      - run: deno task check

  build:
    needs: check
    strategy:
      fail-fast: false
      matrix:
        # `.ci/publish` reads the names of the files from here.
        include:
          - { os: ubuntu-latest, file: logbook-linux-x86_64 }
          - { os: ubuntu-24.04-arm, file: logbook-linux-aarch64 }
          - { os: macos-latest, file: logbook-macos-aarch64 }
          - { os: macos-26-intel, file: logbook-macos-x86_64 }
          - { os: windows-latest, file: logbook-windows-x86_64.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/prepare
      - run: deno task test
      - run: deno task test:stress
      - run: deno task compile && mv dist/logbook* "${{ matrix.file }}"
      - run: deno task test:cli
        env:
          LOGBOOK_BINARY: ${{ github.workspace }}/${{ matrix.file }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.file }}
          path: ${{ matrix.file }}
          if-no-files-found: error

  package:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/prepare
      - run: deno task test:stress
      - run: deno task test:sdk
      - run: deno task test:package
      - uses: actions/upload-artifact@v7
        with:
          name: logbook.tgz
          path: dist/logbook.tgz
          if-no-files-found: error

  publish:
    # A system that fails leaves out only its own file.
    if: ${{ !cancelled() && github.ref_type == 'tag' && needs.check.result == 'success' }}
    needs: [check, build, package]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: files
          merge-multiple: true
      - run: .ci/publish "$GITHUB_REF_NAME" files
        env:
          GH_TOKEN: ${{ github.token }}
