#!/usr/bin/env bash
# Links the programs of one package in conda.txt into .tools/bin: those on PATH if they have the
# listed version, otherwise conda-forge's.
set -euo pipefail
source tests/tools/common.sh

package=$1
read -r _ version program_list < <(grep "^$package " tests/tools/conda.txt)
read -ra programs <<<"$program_list"

if link_from_path "$version" --version "${programs[@]}"; then
  exit
fi
create_conda_prefix "$package" "$version"
ln -sfn "$package-$version" ".tools/conda/$package"
for program in "${programs[@]}"; do
  ln -sf "../conda/$package/bin/$program" ".tools/bin/$program"
done
