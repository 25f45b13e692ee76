#!/usr/bin/env bash
# Usage: run.sh [terraform|pulumi]
# Takes that engine's project beside this script through create, a second run and destroy, against
# the simulated clouds. Needs ironbridge and the engine on PATH; `make demo` provides both.
# To show another cloud, add a file to terraform/ and its resources to pulumi/Pulumi.yaml.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$(dirname "$0")"/{terraform,pulumi} "$scratch"

# Both engines stay offline, and keep all that they write in the scratch folder.
export CHECKPOINT_DISABLE=1 TF_CLI_CONFIG_FILE=/dev/null TF_IN_AUTOMATION=1 TF_INPUT=0 TF_CLI_ARGS=-no-color
export PULUMI_HOME=$scratch/pulumi-home PULUMI_BACKEND_URL=file://$scratch PULUMI_CONFIG_PASSPHRASE=demo
export PULUMI_SKIP_UPDATE_CHECK=1 PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true

# The lines in which either engine reports a result.
results='(Creation|Destruction|Apply|Destroy) complete|^No changes|successfully initialized'
results+='|:.* (created|deleted) \(|^ +[-+]? ?[0-9]+ (created|deleted|unchanged)|^Created stack'

# Usage: step TITLE COMMAND...  Shows the command's results, or all of its output if it fails.
step() {
  printf '\n== %s\n$ ironbridge sandbox -- %s\n' "$1" "${*:2}"
  if ! ironbridge sandbox -- "${@:2}" >"$scratch/output" 2>&1; then
    cat "$scratch/output"
    exit 1
  fi
  sed -En "/$results/s/^ */   /p" "$scratch/output"
}

run_terraform() {
  step "Terraform: set up" terraform init
  step "Terraform: create" terraform apply -auto-approve
  step "Terraform: a second run, which fails if anything would change" terraform plan -detailed-exitcode
  step "Terraform: destroy" terraform destroy -auto-approve
}

run_pulumi() {
  step "Pulumi: set up" pulumi stack init demo
  step "Pulumi: create" pulumi up --yes --skip-preview
  step "Pulumi: a second run, which fails if anything would change" pulumi up --yes --skip-preview --refresh --expect-no-changes
  step "Pulumi: destroy" pulumi destroy --yes --skip-preview
}

# With no argument, both engines run.
[[ $# -gt 0 ]] || set -- terraform pulumi
for engine; do
  cd "$scratch/$engine"
  "run_$engine"
done
