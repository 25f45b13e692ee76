//! A cloud's objects, in memory and, given a data folder, on disk.

use std::{
    fs::{self, File, TryLockError},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use anyhow::{Context, bail, ensure};
use serde::{Serialize, de::DeserializeOwned};

use super::lock;

/// A folder that one sandbox has to itself.
pub(crate) struct DataFolder {
    path: PathBuf,
    /// `None` once closed. The system releases the lock of a process that is killed.
    lock_file: Mutex<Option<File>>,
}

impl DataFolder {
    pub(super) fn open(path: &Path) -> anyhow::Result<DataFolder> {
        let cannot_use = || format!("cannot use {} for the sandbox's data", path.display());
        fs::create_dir_all(path).with_context(cannot_use)?;
        let lock_file = File::create(path.join("lock")).with_context(cannot_use)?;
        match lock_file.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "another sandbox is using the data in {}; wait for it to end, or use another folder",
                path.display()
            ),
            result => result.with_context(cannot_use)?,
        }
        Ok(DataFolder { path: path.to_owned(), lock_file: Mutex::new(Some(lock_file)) })
    }

    pub(super) fn close(&self) {
        // Closing alone would leave the lock with a child that is forked but not yet started.
        if let Some(file) = lock(&self.lock_file).take() {
            file.unlock().ok();
        }
    }

    /// Renames a whole new file into place, so that a kill leaves the old or the new contents.
    /// There is no sync: it would slow each write, to guard only against a loss of power.
    fn replace(&self, file: &Path, contents: &[u8]) -> anyhow::Result<()> {
        let lock_file = lock(&self.lock_file);
        ensure!(lock_file.is_some(), "the sandbox has stopped");
        let draft = file.with_extension("new");
        fs::write(&draft, contents)
            .and_then(|()| fs::rename(&draft, file))
            .with_context(|| format!("cannot save the sandbox's data to {}", file.display()))
    }
}

pub(crate) struct Store<State>(Mutex<(State, Option<Saved>)>);

struct Saved {
    folder: Arc<DataFolder>,
    file: PathBuf,
    /// The state to return to when a change cannot be saved.
    contents: Vec<u8>,
}

impl<State: Serialize + DeserializeOwned + Default> Store<State> {
    /// Loads `NAME.json` from `folder`, or starts from the default state.
    pub fn open(folder: Option<Arc<DataFolder>>, name: &str) -> anyhow::Result<Self> {
        let Some(folder) = folder else { return Ok(Store(Mutex::default())) };
        let file = folder.path.join(format!("{name}.json"));
        let contents = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                serde_json::to_vec(&State::default())?
            }
            read => read.with_context(|| format!("cannot read {}", file.display()))?,
        };
        let state = serde_json::from_slice(&contents).with_context(|| {
            format!("the sandbox's data in {} is corrupt; delete it to start anew", file.display())
        })?;
        Ok(Store(Mutex::new((state, Some(Saved { folder, file, contents })))))
    }

    pub fn read<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&lock(&self.0).0)
    }

    /// Applies `change` and saves the result before anyone can see it.
    /// A `change` that fails must leave the state as it was.
    pub fn change<Error: From<anyhow::Error>>(
        &self,
        change: impl FnOnce(&mut State) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (state, saved) = &mut *lock(&self.0);
        change(state)?;
        Ok(saved.as_mut().map_or(Ok(()), |saved| saved.save_or_undo(state))?)
    }
}

impl Saved {
    fn save_or_undo<State: Serialize + DeserializeOwned>(
        &mut self,
        state: &mut State,
    ) -> anyhow::Result<()> {
        let contents = serde_json::to_vec(state)?;
        let outcome = self.folder.replace(&self.file, &contents);
        match outcome {
            Ok(()) => self.contents = contents,
            Err(_) => *state = serde_json::from_slice(&self.contents)?,
        }
        outcome
    }
}
