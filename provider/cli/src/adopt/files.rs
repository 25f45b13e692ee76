//! Reads and changes a project's files, so that an interruption leaves each one whole.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::report::Report;

/// A text file as the user saved it.
pub struct TextFile {
    /// Without any byte-order mark.
    pub text: String,
    mark: &'static str,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self> {
        const MARK: &str = "\u{feff}";
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(match text.strip_prefix(MARK) {
            Some(rest) => Self { text: rest.to_owned(), mark: MARK },
            None => Self { text, mark: "" },
        })
    }

    pub fn line_ending(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// Saves `text` in this file's place, with its mark and permissions.
    pub fn replace(&self, path: &Path, text: &str, report: &mut Report) -> Result<()> {
        write(path, &format!("{}{text}", self.mark), report)
    }
}

pub fn write(path: &Path, content: &str, report: &mut Report) -> Result<()> {
    report.touched(path);
    ironbridge_core::platform::write_whole(path, content)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Removes a file or folder if it is there, and then the folders that this leaves empty.
pub fn remove(path: &Path) -> Result<()> {
    let removed =
        if path.is_dir() { std::fs::remove_dir_all(path) } else { std::fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            return Err(error).with_context(|| format!("cannot remove {}", path.display()));
        }
        _ => {}
    }
    let mut parents = path.ancestors().skip(1);
    while parents.next().is_some_and(|parent| std::fs::remove_dir(parent).is_ok()) {}
    Ok(())
}

/// Refuses files that git would leave out, since a colleague's clone would then silently run the
/// Go provider. Without git or a repository there is nothing to refuse.
pub fn require_committable(paths: &[&Path], report: &mut Report) {
    for path in paths {
        let mut git = Command::new("git");
        git.args(["check-ignore", "--quiet", "--"]).arg(path).stderr(Stdio::null());
        if git.status().is_ok_and(|status| status.success()) {
            report.refuse(
                format!(
                    "git ignores {}, so other clones would not get Ironbridge.",
                    path.display()
                ),
                format!("Remove the rule that `git check-ignore -v {}` shows.", path.display()),
            );
        }
    }
}
