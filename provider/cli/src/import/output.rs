//! Puts new files into a folder: all of them or none, and never in place of another.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub struct File {
    pub name: String,
    pub text: String,
}

pub fn write_new(folder: &Path, files: &[File]) -> Result<()> {
    // A link that leads nowhere is in the way too.
    let exists = |name: &&str| folder.join(name).symlink_metadata().is_ok();
    let in_the_way: Vec<_> = files.iter().map(|file| file.name.as_str()).filter(exists).collect();
    ensure!(
        in_the_way.is_empty(),
        "{} already holds {}, so nothing was written. Name another folder with --out.",
        folder.display(),
        in_the_way.join(", ")
    );
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let mut made = Vec::new();
    let outcome = files.iter().try_for_each(|file| {
        let path = folder.join(&file.name);
        create(&path, &file.text, &mut made)
            .with_context(|| format!("cannot write {}, so nothing was written", path.display()))
    });
    if outcome.is_err() {
        // The error to report is the first one.
        made.iter().for_each(|path| drop(std::fs::remove_file(path)));
    }
    outcome
}

fn create(path: &Path, text: &str, made: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let mut file = std::fs::File::create_new(path)?;
    made.push(path.to_owned());
    file.write_all(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_halfway_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let files = ["a.tf", "missing/b.tf"].map(|it| File { name: it.into(), text: "x".into() });
        assert!(write_new(folder.path(), &files).is_err());
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
