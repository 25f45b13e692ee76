#!/usr/bin/env bash
# Links the Python of DIRECTORY/.python-version into .tools/bin as pythonX.Y: the one on PATH if it
# has that version, otherwise conda-forge's.
# Usage: install-python.sh DIRECTORY
set -euo pipefail
source tests/tools/common.sh

directory=$1
version=$(<"$directory/.python-version")
link=.tools/bin/python$version
mkdir -p .tools/bin
rm -f "$link"

# A version manager's shim selects its interpreter by working directory, so the link targets the interpreter.
for program in "python$version" python3; do
  if [[ $(cd "$directory" && get_version "$program" --version) == "$version".* ]]; then
    ln -s "$(cd "$directory" && "$program" -c 'import sys; print(sys._base_executable)')" "$link"
    exit
  fi
done
create_conda_prefix python "$version"
ln -s "../conda/python-$version/bin/python3" "$link"
