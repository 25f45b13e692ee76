//! Data derived from Proxmox, which is kept outside the project.

use std::{fs::File, path::PathBuf};

use libtest_mimic::Trial;

fn folder() -> Option<PathBuf> {
    std::env::var_os("IRONBRIDGE_REFERENCE").filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn is_available() -> bool {
    folder().is_some()
}

pub fn ignored_if_unavailable(trials: Vec<Trial>) -> Vec<Trial> {
    trials.into_iter().map(|trial| trial.with_ignored_flag(!is_available())).collect()
}

pub fn open(name: &str) -> File {
    let path = folder().expect("IRONBRIDGE_REFERENCE is not set").join("data").join(name);
    File::open(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
