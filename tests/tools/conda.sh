#!/usr/bin/env bash
# Installs the programs that tests need from conda-forge: the oldest git that dibs supports, a recent one
# with git-lfs, PowerShell, and the package managers whose lockfiles dibs makes match.
set -euo pipefail
cd "$(dirname "$0")"

create() { [ -d ".conda/$1" ] || micromamba create --yes --quiet --channel conda-forge --prefix "$PWD/.conda/$1" "${@:2}"; }

create oldest git=2.30
create recent git=2.56 git-lfs=3.7 powershell=7.6
create managers go-nocgo=1.26 poetry=2.5 rust=1.96
