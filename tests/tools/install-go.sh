#!/usr/bin/env bash
# Builds one program of the Go module in tests/tools/pulumi into .tools/bin.
# Usage: install-go.sh PROGRAM PACKAGE [LINKER_FLAGS]
set -euo pipefail

program=$1 package=$2 linker_flags=${3:-}

# The rename is atomic, so that an interrupted build leaves no partial program on PATH.
# GOGC trades memory for compile time and is not part of the build cache key.
mkdir -p .tools/bin
GOGC=400 go build -C tests/tools/pulumi -buildvcs=false -ldflags "-s -w $linker_flags" \
  -o "$PWD/.tools/$program.new" "$package"
mv ".tools/$program.new" ".tools/bin/$program"
