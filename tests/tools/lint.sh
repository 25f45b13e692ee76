#!/usr/bin/env bash
# Runs the formatter checks, linters and type checkers of every language but Rust.
# `make tools-sdks` installs them.
set -euo pipefail

# Usage: run_on_files PATTERN COMMAND...  Runs the command on the project's files that match, committed or not.
run_on_files() {
  echo "${*:2} $1"
  git ls-files -z --cached --others --exclude-standard -- "$1" | xargs -0 "${@:2}"
}

run_on_files '*.sh' shellcheck --external-sources .ci/run
run_on_files '*.tf' terraform fmt -check -diff

run_on_files '*.py' ruff format --no-cache --diff
run_on_files '*.py' ruff check --no-cache --config tests/tools/python/ruff.toml
# One at a time, since every Pulumi program is a module called __main__.
run_on_files '*.py' -n 1 .tools/python/bin/mypy --config-file tests/tools/python/mypy.ini --cache-dir .tools/mypy-cache

for scripts in '*.ts' '*.cts' '*.js'; do
  run_on_files "$scripts" .tools/node/node_modules/.bin/oxlint --deny-warnings
done
echo "tsc"
.tools/node/node_modules/.bin/tsc --project tests/tools/node

run_on_files '*.go' gofmt -d
echo "go vet"
go vet -C tests/tools/pulumi ./...
