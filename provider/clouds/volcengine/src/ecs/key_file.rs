//! Saves a private key, which the cloud hands out only once.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ironbridge_core::{Error, Result};
use tempfile::NamedTempFile;

/// A place that is known to take the key.
pub struct KeyFile {
    path: PathBuf,
    /// Only its owner can ever read it.
    draft: NamedTempFile,
}

impl KeyFile {
    pub fn prepare(path: &str) -> Result<Self> {
        let prepare = || {
            let path = std::path::absolute(path)?;
            let folder = path.parent().filter(|_| !path.is_dir());
            let draft = NamedTempFile::new_in(folder.ok_or(io::ErrorKind::IsADirectory)?)?;
            Ok(Self { path, draft })
        };
        prepare().map_err(|error| cannot_write(Path::new(path), &error))
    }

    pub fn save(self, private_key: &str) -> Result<()> {
        let Self { path, mut draft } = self;
        let save = || {
            draft.write_all(private_key.as_bytes())?;
            let mut permissions = draft.as_file().metadata()?.permissions();
            permissions.set_readonly(true);
            draft.as_file().set_permissions(permissions)?;
            draft.as_file().sync_all()?;
            set_aside(&path)?;
            draft.persist_noclobber(&path).map(drop).map_err(io::Error::from)
        };
        save().map_err(|error| cannot_write(&path, &error))
    }
}

/// An older key may still be the only way into running instances.
fn set_aside(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_err() {
        return Ok(());
    }
    let mut names = (1_u32..).map(|number| path.with_added_extension(format!("{number}.old")));
    let free = names.find(|name| name.symlink_metadata().is_err());
    std::fs::rename(path, free.expect("the numbers never end"))
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("Cannot write the private key to {}: {}.", path.display(), error.kind()))
        .at("key_file")
        .next_step("Name a file in a folder that exists and that you may write to.")
}
