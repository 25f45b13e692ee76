//! `ironbridge adopt`. Where no Go provider is needed, our own binary stands in for it.

mod pulumi;
mod terraform;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use ironbridge_tests::{Run, World, programs, write_file};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    terraform::trials().into_iter().chain(pulumi::trials()).collect()
}

/// Writes a provider that runs `program` and leaves a trace, so a test can tell if it was started.
fn write_upstream(world: &World, path: &Path, program: &str) {
    let trace = trace_file(world);
    write_file(
        path,
        format!("#!/bin/sh\ntouch {trace:?}\nunset IRONBRIDGE_ROLL_CALL\nexec {program} \"$@\"\n"),
    );
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

fn stand_in(world: &World) -> String {
    format!("{:?} provider {}", programs::ironbridge(), world.cloud.name)
}

fn trace_file(world: &World) -> PathBuf {
    world.home().join("upstream-ran")
}

/// Whether the upstream provider was started during `work`.
fn upstream_runs<T>(world: &World, work: impl FnOnce() -> T) -> bool {
    let _ = fs::remove_file(trace_file(world));
    work();
    trace_file(world).exists()
}

/// `PATH` with the binary under test on it, as an adopted project needs.
fn path_with_ironbridge() -> std::ffi::OsString {
    let folder = programs::ironbridge().parent().unwrap().to_owned();
    std::env::join_paths(
        [folder].into_iter().chain(std::env::split_paths(&programs::search_path())),
    )
    .unwrap()
}

/// Every file that a team would commit or that holds state, by its path in the project.
fn files(project: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let mut folders = vec![project.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().flatten() {
            let (path, is_skipped) = (
                entry.path(),
                [".terraform", ".git"].iter().any(|name| entry.file_name() == *name),
            );
            let content = if path.is_dir() { Vec::new() } else { fs::read(&path).unwrap() };
            if !is_skipped {
                folders.extend(path.is_dir().then(|| path.clone()));
                found.insert(path.strip_prefix(project).unwrap().to_owned(), content);
            }
        }
    }
    found
}

/// Runs a command that must be refused, and must leave the project as it is.
#[track_caller]
fn expect_refusal(project: &Path, command: Command) -> Run {
    let before = files(project);
    let run = Run::of(command).failed().says("Nothing was changed");
    assert_eq!(files(project), before);
    run
}

/// The text as an editor on Windows saves it.
fn as_saved_on_windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
