#!/usr/bin/env bash
# Provides .tools/bin/pulumi: the one on PATH if it has the version in go.mod, otherwise a build from source.
set -euo pipefail
source tests/tools/common.sh

package=github.com/pulumi/pulumi/pkg/v3
version=$(awk -v package="$package" '$1 == package { print $2 }' tests/tools/pulumi/go.mod)

if PULUMI_SKIP_UPDATE_CHECK=1 link_from_path "${version#v}" version pulumi; then
  # Pulumi warns about a language host that is not in the directory of its resolved executable.
  cp --remove-destination "$(readlink .tools/bin/pulumi)" .tools/bin/pulumi
else
  echo "Building Pulumi $version. The first build takes several minutes."
  tests/tools/install-go.sh pulumi "$package/cmd/pulumi" \
    "-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$version"
fi
