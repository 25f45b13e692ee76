//! Builds the binary as a user does, which leaves out the settings in `.cargo/config.toml`.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use reqwest::Url;

use crate::{programs::repository, read_file};

/// Installs the checkout's last commit into `folder`, which must lie outside the checkout.
pub fn install_as_the_readme_says(folder: &Path) -> PathBuf {
    let command = readme_command();
    println!("\n$ {command}");
    // Cargo would take our own crates, built from the work tree, for those of the commit, and the
    // reverse. It keeps them apart by the path of a wrapper, so give it a new one that does nothing.
    let wrapper = folder.join("env");
    symlink("/usr/bin/env", &wrapper).expect("the folder is new");
    let status = Command::new("sh")
        .args(["-c", &command])
        .current_dir(folder)
        .env("CHECKOUT", Url::from_file_path(repository()).expect("it is absolute").as_str())
        .env("CARGO_INSTALL_ROOT", folder)
        // Shares the built dependencies with `make build`, and leaves its binary in place.
        .env("CARGO_BUILD_BUILD_DIR", repository().join("target"))
        .env("CARGO_TARGET_DIR", folder.join("target"))
        .env("RUSTC_WORKSPACE_WRAPPER", wrapper)
        // Only the command itself may set this. `cargo run` would have passed it on to us.
        .env_remove("AWS_LC_SYS_NO_JITTER_ENTROPY")
        .status();
    assert!(status.expect("cannot start sh").success(), "the README's install command failed");
    folder.join("bin/ironbridge")
}

/// The README's line with `cargo install`, with `$CHECKOUT` for its URL.
fn readme_command() -> String {
    let readme = read_file(&repository().join("README.md"));
    // Prose that speaks of the command has it in backticks.
    let mut commands =
        readme.lines().filter(|line| line.contains("cargo install") && !line.contains('`'));
    let (before, url_and_rest) = commands
        .find_map(|line| line.split_once("--git "))
        .expect("README.md has no code line with `cargo install --git`");
    let (_url, after) = url_and_rest.split_once(' ').expect("the package follows the URL");
    format!("{before}--git \"$CHECKOUT\" {after}")
}
