//! The repository's files, and the programs that `make` installs into it.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub fn repository() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.nth(2).expect("the package is in docs/generator")
}

/// A file of the repository, the same whichever editor saved it.
pub fn read(path: &str) -> Result<String> {
    let text = fs::read_to_string(repository().join(path));
    let text = text.with_context(|| format!("cannot read {path}"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub fn write(file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let folder = file.parent().expect("a file is in a folder");
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(file, contents));
    written.with_context(|| format!("cannot write {}", file.display()))
}

pub fn tool(name: &str) -> Command {
    Command::new(repository().join(".tools/bin").join(name))
}

/// The output of a command that must succeed.
pub fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output();
    let output = output.with_context(|| format!("cannot run {program}; `make tools` gets it"))?;
    let [said, complaints] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    ensure!(output.status.success(), "{program} failed:\n{complaints}{said}");
    Ok(said.into_owned())
}
