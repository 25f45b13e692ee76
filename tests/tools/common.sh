# shellcheck shell=bash
# Functions that the installation scripts share. Paths are relative to the repository's root.

# Usage: get_version COMMAND...  Prints the first version number in the command's output.
get_version() {
  local output
  output=$("$@" 2>/dev/null) || return
  # The number follows a space, `v` or `go`, which excludes the digits of color codes.
  [[ $output =~ (^|\ |v|go)([0-9]+(\.[0-9]+)*) ]] && echo "${BASH_REMATCH[2]}"
}

# Usage: link_from_path VERSION VERSION_ARGUMENT PROGRAM...
# Links the programs on PATH into .tools/bin. Fails unless all exist and the first has VERSION.
link_from_path() {
  local version=$1 version_argument=$2 program path paths=()
  for program in "${@:3}"; do
    # A link from an earlier installation must not become its own target.
    rm -f ".tools/bin/$program"
    path=$(command -v "$program") && paths+=("$path")
  done
  ((${#paths[@]} > 0 && ${#paths[@]} == $# - 2)) || return
  [[ $(get_version "${paths[0]}" "$version_argument"). == "$version".* ]] || return
  mkdir -p .tools/bin
  ln -s "${paths[@]}" .tools/bin
}

# Usage: create_conda_prefix PACKAGE VERSION  Installs the package into .tools/conda/PACKAGE-VERSION.
# Each package has its own prefix, so that a target downloads only what it runs.
create_conda_prefix() {
  local prefix=.tools/conda/$1-$2
  # A prefix without the marker file is left from an interrupted installation.
  if [[ ! -e $prefix/.complete ]]; then
    tests/tools/require.sh micromamba
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$PWD/$prefix" --override-channels --channel conda-forge "$1=$2"
    touch "$prefix/.complete"
  fi
  mkdir -p .tools/bin
}
