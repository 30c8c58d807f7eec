name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # The oldest Linux to be had, since a binary needs its builder's C library or a later one.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Add the target of the program that runs in containers
        if: runner.os == 'macOS'
        run: rustup target add "$(rustc --print host-tuple | cut -d- -f1)-unknown-linux-musl"
      - run: scripts/release archives
      - name: Learn and enforce a rule with what was packed
        run: |
          tar -xzf archives/*.tar.gz -C "$RUNNER_TEMP" --strip-components 1
          test "$("$RUNNER_TEMP/reflex" --version)" = "reflex ${GITHUB_REF_NAME#v}"
          demo/create "$RUNNER_TEMP/shop"
          cd "$RUNNER_TEMP/shop"
          ../reflex learn --before agent --after accepted --no-model --skip-baseline --yes
          ../reflex eval
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: archives

  draft:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
