name: Prepare
description: Installs Deno, Node, tmux and the dependencies

runs:
  using: composite
  steps:
    - uses: denoland/setup-deno@v2
      with:
        deno-version: v2.9.x
    # The oldest Node that the npm package is for.
    - uses: actions/setup-node@v7
      with:
        node-version: 20
    # Without tmux, the tests of the live screen are skipped.
    - if: runner.os == 'macOS'
      run: brew install tmux
      shell: bash
    - if: runner.os == 'Linux'
      run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux
      shell: bash
    - run: deno install --frozen
      shell: bash
