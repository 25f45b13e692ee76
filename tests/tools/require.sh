#!/usr/bin/env bash
# Fails with one message unless the named prerequisite is on PATH, at the minimum version if it has one.
set -euo pipefail
source tests/tools/common.sh

# Usage: require_command DESCRIPTION COMMAND...
require_command() {
  if ! "${@:2}" &>/dev/null; then
    echo "Missing prerequisite: $1." >&2
    exit 1
  fi
}

# Usage: require_version NAME MINIMUM_VERSION URL COMMAND...
require_version() {
  local name=$1 minimum_version=$2 url=$3 version
  version=$(get_version "${@:4}") || version=
  if ! printf '%s\n' "$minimum_version" "$version" | sort --version-sort --check=quiet; then
    echo "Missing prerequisite: $name $minimum_version or later ($url); found ${version:-none} on PATH." >&2
    exit 1
  fi
}

case $1 in
  cargo) require_version Rust "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)" https://rustup.rs cargo --version ;;
  cc) require_command "a C compiler, as cc (Debian: apt-get install build-essential)" cc --version ;;
  chromium) require_command "Chromium, as chromium (Debian: apt-get install chromium)" chromium --version ;;
  clippy) require_command "clippy (rustup component add clippy)" cargo clippy --version ;;
  git) require_command "git" git --version ;;
  # Inside the module, a Go that can download a newer toolchain reports that toolchain's version.
  go) require_version Go "$(sed -n 's/^go //p' tests/tools/pulumi/go.mod)" https://go.dev/dl go -C tests/tools/pulumi version ;;
  java) require_version "a JDK of Java" 25 https://adoptium.net javac --version ;;
  micromamba) require_command "micromamba, which installs Terraform and other programs (https://mamba.readthedocs.io)" \
    micromamba --version ;;
  mvn) require_version Maven 3.10 https://maven.apache.org mvn --batch-mode --version ;;
  rustfmt) require_command "rustfmt (rustup component add rustfmt)" cargo fmt --version ;;
  *) echo "require.sh: unknown prerequisite \"$1\"." >&2 && exit 2 ;;
esac
