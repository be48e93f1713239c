name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  wheel:
    strategy:
      matrix:
        include:
          - { target: linux-amd64, os: ubuntu-24.04, sdist: --sdist }
          - { target: linux-arm64, os: ubuntu-24.04-arm }
          - { target: macos, os: macos-15 } # one client for both kinds of Mac
          - { target: any, os: ubuntu-24.04, compiler: "false" } # with the Python client, for Windows and the rest
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: pipx run build --wheel ${{ matrix.sdist }}
        env:
          CC: ${{ matrix.compiler }}
      - name: The tag is the version
        run: ls "dist/pydibs-${GITHUB_REF_NAME#v}"-*.whl
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*

  standalone:
    strategy:
      matrix:
        include:
          # A Linux build needs a glibc at least as new as its builder's, so it is built in a container with 2.35.
          - { target: linux-amd64, os: ubuntu-24.04, container: "buildpack-deps:jammy", install: ".[postgres]" }
          - { target: linux-arm64, os: ubuntu-24.04-arm, container: "buildpack-deps:jammy", install: ".[postgres]" }
          - { target: macos-amd64, os: macos-15-intel, install: ".[postgres]" }
          - { target: macos-arm64, os: macos-15, install: ".[postgres]" }
          - { target: windows-amd64, os: windows-2025, install: ".[postgres]" }
          - { target: windows-arm64, os: windows-11-arm, install: "." } # psycopg has no build for it
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      # The runner's own Pythons need the runner's glibc.
      - if: ${{ matrix.container }}
        uses: astral-sh/setup-uv@v7
        with:
          enable-cache: false
      - if: ${{ matrix.container }}
        run: |
          uv venv --managed-python --python 3.14 --seed "$RUNNER_TEMP/python"
          echo "$RUNNER_TEMP/python/bin" >>"$GITHUB_PATH"
      - run: python -m pip install --prefer-binary "${{ matrix.install }}" pyinstaller
      - run: python -m PyInstaller packaging/dibs.spec
      - run: dist/dibs/dibs help && dist/dibs/dibs demo
      - name: Pack it
        env:
          ARCHIVE: archive/dibs-${{ github.ref_name }}-${{ matrix.target }}
          FORMAT: ${{ runner.os == 'Windows' && 'zip' || 'gztar' }}
        run: python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "$ARCHIVE" "$FORMAT" dist dibs
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: archive/*

  image:
    needs: [test, wheel]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Build and push
        env:
          REGISTRY: ghcr.io
          TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          image="$REGISTRY/${GITHUB_REPOSITORY,,}"
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --tag "$image:${GITHUB_REF_NAME#v}" --tag "$image:latest" .

  publish:
    needs: [test, wheel, standalone]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sums=$(sha256sum -- *)
          echo "$sums" >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
