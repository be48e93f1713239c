name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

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
        os: [ubuntu-24.04, macos-15, windows-2025]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os == 'Linux'
      - name: Everything, with the real agent hosts and PostgreSQL
        if: runner.os == 'Linux'
        run: |
          # The tests make namespaces of their own, which Ubuntu allows only to root by default.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          # Others act as several users, and mount a disk.
          sudo env "PATH=$PATH" .ci/run
      # Where CI is set a skipped test fails, and these machines have neither the hosts nor the database.
      - name: All that needs no host or database
        if: runner.os == 'macOS'
        run: |
          brew install coreutils findutils gnu-sed
          env -u CI python3 dev.py test --all
      - name: What needs no POSIX shell
        if: runner.os == 'Windows'
        run: |
          env -u CI python dev.py test --all tests/globs tests/system tests/agents/test_identity.py tests/store/test_records.py tests/test_text.py tests/test_times.py
          python dev.py demo

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag dibs .
      - name: It serves a mounted repository and leaves nothing that its owner cannot change
        run: |
          dibs() { docker run --rm --volume "$PWD:/workspace" dibs "$@"; }
          dibs claim src --agent alice
          dibs changes
          code=0
          dibs check src --agent bob || code=$?
          test "$code" = 2
          test -z "$(find .git/dibs ! -user "$(id -u)")"
