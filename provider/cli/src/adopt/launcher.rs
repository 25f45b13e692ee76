//! The script that a project commits in place of a provider, and the proof that engines run it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use ironbridge_core::Cloud;

use super::engine::Engine;
use super::report::Report;

/// Names a folder in which each Ironbridge provider that starts leaves its cloud's name.
const ROLL_CALL: &str = "IRONBRIDGE_ROLL_CALL";

/// It names no path, so one text and one hash serve the whole team and every later version. The
/// lock file thus does not pin Ironbridge, and the script carries the oldest version that will do.
pub fn script(cloud: &Cloud) -> String {
    let (name, version) = (cloud.name, env!("CARGO_PKG_VERSION"));
    format!(
        r#"#!/bin/sh
# Written by `ironbridge adopt`; `ironbridge adopt --undo` removes it. Do not edit.
if ! command -v ironbridge >/dev/null; then
  # Terraform shows a failed provider's output, and Pulumi its errors.
  missing='This project needs Ironbridge {version} or later. Install it from a release archive or with cargo, as its README says, and put ironbridge on PATH.'
  echo "$missing" >&2
  echo "$missing"
  exit 1
fi
exec ironbridge provider --at-least {version} {name} "$@"
"#
    )
}

pub fn write(path: &Path, cloud: &Cloud, report: &mut Report) -> Result<()> {
    report.touched(path);
    ironbridge_core::platform::write_executable(path, &script(cloud))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Keeps git from changing the line ends of the launchers in `folder`, which would break them.
pub fn protect_line_ends(folder: &Path, report: &mut Report) -> Result<()> {
    super::files::write(&folder.join(".gitattributes"), "* -text\n", report)
}

pub fn require_program_on_path() -> Result<()> {
    let found = std::process::Command::new("ironbridge").arg("--version").output();
    found.map(drop).context("an adopted project looks for `ironbridge` on PATH; put it there first")
}

/// Runs a command that starts the providers, and requires that each one was Ironbridge.
pub async fn confirm(engine: Engine, commands: &[Vec<String>], clouds: &[&Cloud]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let environment = [(ROLL_CALL, folder.path().display().to_string())];
    for arguments in commands {
        engine.run(arguments, &environment).await?;
    }
    for cloud in clouds {
        let answered = folder.path().join(cloud.name).exists();
        ensure!(answered, "{} still runs another provider for {}", engine.program(), cloud.name);
    }
    Ok(())
}

pub fn answer_roll_call(cloud: &Cloud) -> std::io::Result<()> {
    std::env::var_os(ROLL_CALL)
        .map_or(Ok(()), |folder| std::fs::write(Path::new(&folder).join(cloud.name), ""))
}
