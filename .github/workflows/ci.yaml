name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
          cache-dependency-path: "**/package-lock.json"
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - run: make test

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          RELEASE_OWNER: ${{ github.repository_owner }}
          RELEASE_REPOSITORY: ${{ github.event.repository.name }}
          HOMEBREW_TAP: ${{ vars.HOMEBREW_TAP }}
          HOMEBREW_TAP_TOKEN: ${{ secrets.HOMEBREW_TAP_TOKEN }}
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: make npm-pack VERSION="$GITHUB_REF_NAME"
        env:
          RELEASE_OWNER: ${{ github.repository_owner }}
          RELEASE_REPOSITORY: ${{ github.event.repository.name }}
      # The binaries go first, because rnws depends on them.
      - name: Publish to npm
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          case "$GITHUB_REF_NAME" in *-*) tag=next ;; *) tag=latest ;; esac
          for tarball in ./dist/npm/rnws-[a-z]*.tgz ./dist/npm/rnws-[0-9]*.tgz; do npm publish --tag "$tag" "$tarball"; done
          gh release upload "$GITHUB_REF_NAME" dist/npm/server.json
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
